package integration

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var screenshots = flag.String("screenshots", "", "a folder to save pictures of the page in")

// tab is a page in headless Chromium. Its test fails on anything in the console, such as a script's error or a blocked request.
type tab struct {
	*testing.T
	ctx context.Context
}

func startBrowser(t *testing.T) context.Context {
	path, err := exec.LookPath("chromium")
	if err != nil {
		t.Skip("this needs chromium on the PATH")
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(t.Context()), 3*time.Minute)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewExecAllocator(ctx, append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(path), chromedp.Flag("disable-component-update", true))...)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewContext(ctx)
	t.Cleanup(cancel)
	require.NoError(t, chromedp.Do(ctx))
	return ctx
}

func openTab(browser context.Context, t *testing.T, file string) tab {
	ctx, cancel := chromedp.NewContext(browser)
	p, done := tab{t, ctx}, make(chan struct{})
	p.do(chromedp.EmulateViewport(1440, 900))
	console := chromedp.Console(ctx)
	go func() {
		defer close(done)
		for message, err := range console {
			assert.Error(t, err, "the console has: %+v", message)
		}
	}()
	t.Cleanup(func() {
		cancel()
		<-done
	})
	p.do(chromedp.Navigate("file://" + filepath.ToSlash(file)))
	return p
}

func (p tab) do(steps ...chromedp.Action[chromedp.Void]) {
	p.Helper()
	require.NoError(p, chromedp.Do(p.ctx, steps...))
}

func evaluate[T any](p tab, format string, args ...any) T {
	p.Helper()
	value, err := chromedp.Run(p.ctx, chromedp.Evaluate[T](fmt.Sprintf(format, args...)))
	require.NoError(p, err)
	return value
}

// texts returns those of the matching elements that can be seen.
func (p tab) texts(selector string) []string {
	p.Helper()
	return evaluate[[]string](p, `[...document.querySelectorAll(%q)].filter(e => e.checkVisibility()).map(e => e.textContent)`, selector)
}

type box struct{ X, Y, Width, Height float64 }

func (p tab) box(selector string) box {
	p.Helper()
	return evaluate[box](p, `(({x: X, y: Y, width: Width, height: Height}) => ({X, Y, Width, Height}))(document.querySelector(%q).getBoundingClientRect())`, selector)
}

func (p tab) click(selector string) {
	p.Helper()
	evaluate[bool](p, `!document.querySelector(%q).scrollIntoView({block: "nearest"})`, selector)
	b := p.box(selector)
	p.do(chromedp.MouseClickXY(b.X+b.Width/2, b.Y+b.Height/2))
}

func (p tab) press(keys string) { p.do(chromedp.KeyEvent(keys)) }

func (p tab) screenshot() []byte {
	picture, err := chromedp.Run(p.ctx, chromedp.CaptureScreenshot())
	require.NoError(p, err)
	return picture
}

func (p tab) photograph(name string) { savePicture(p.T, name, p.screenshot) }

// savePicture takes a screenshot only if the flag asks for them.
func savePicture(t *testing.T, name string, screenshot func() []byte) {
	if *screenshots != "" {
		require.NoError(t, os.WriteFile(filepath.Join(*screenshots, name+".png"), screenshot(), 0o666))
	}
}
