package integration

import (
	_ "embed"
	"encoding/json"
	"fmt"
	"path/filepath"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fsmgen/fsmgen/tests/integration/internal/command"
)

//go:embed testdata/survey.js
var surveyScript string

// survey is the result of that script. Its times are only logged.
type survey struct {
	Names                     int
	SmallestName              float64
	IsTooWide                 bool
	Address                   string
	ReadyMs, ChoiceMs, StepMs float64
}

// window is what the tests need of any browser.
type window interface {
	open(url string, width, height int)
	run(script string) json.RawMessage
	screenshot() []byte
}

// chromium is a tab as a window.
type chromium struct{ tab }

func (c chromium) open(url string, width, height int) {
	c.do(chromedp.EmulateViewport(int64(width), int64(height)), chromedp.Navigate("about:blank"), chromedp.Navigate(url))
}

func (c chromium) run(script string) json.RawMessage {
	return json.RawMessage(evaluate[string](c.tab, "JSON.stringify(%s)", script))
}

func TestFirstViewInEachBrowser(t *testing.T) {
	fsmdraw := build(t, "fsmdraw")
	draw := func(source string) string {
		out := filepath.Join(t.TempDir(), "page.html")
		command.Run(t, "../..", nil, fsmdraw, "-o", out, source)
		return out
	}
	vertex, large := draw("machines/vertex.fsm"), draw(writeFile(t, "large.fsm", largeMachine()))
	for name, start := range map[string]func(*testing.T) window{
		"firefox":  func(t *testing.T) window { return startFirefox(t) },
		"chromium": func(t *testing.T) window { return chromium{openTab(startBrowser(t), t, vertex)} },
	} {
		t.Run(name, func(t *testing.T) {
			w := start(t)
			look := func(page, picture string, width, height int) (facts survey) {
				w.open("file://"+filepath.ToSlash(page), width, height)
				savePicture(t, fmt.Sprintf("%s-%s-%d", name, picture, width), w.screenshot)
				require.NoError(t, json.Unmarshal(w.run("("+surveyScript+")()"), &facts))
				savePicture(t, fmt.Sprintf("%s-%s-%d-chosen", name, picture, width), w.screenshot)
				t.Logf("%s at %dx%d: %+v", picture, width, height, facts)
				assert.False(t, facts.IsTooWide)
				return facts
			}
			for _, size := range [][2]int{{1366, 650}, {390, 720}} {
				facts := look(vertex, "vertex", size[0], size[1])
				assert.Equal(t, 10, facts.Names)
				assert.GreaterOrEqual(t, facts.SmallestName, 12.0)
				assert.Equal(t, "#state=KILLED&steps=V_TERMINATE", facts.Address)
			}
			assert.Equal(t, "#state=S1&steps=E0", look(large, "large", 1366, 650).Address)
		})
	}
}
