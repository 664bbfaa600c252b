package integration

import (
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fsmgen/fsmgen/examples/race"
	"github.com/fsmgen/fsmgen/runtime/sim"
	"github.com/fsmgen/fsmgen/runtime/sim/story"
	"github.com/fsmgen/fsmgen/tests/integration/internal/command"
	"github.com/fsmgen/fsmgen/tests/protocols/backoff"
)

// sequencePage is a tab with the page of a failure.
type sequencePage struct {
	tab
	// screen names the window's size and colours, for a screenshot.
	screen string
}

func TestSequence(t *testing.T) {
	browser, fsmdraw := startBrowser(t), build(t, "fsmdraw")
	for _, c := range []struct {
		name    string
		failure *sim.Failure
		test    func(sequencePage, *sim.Failure)
	}{
		{"race", racingFailure(t), stepThroughRace},
		{"livelock", livelockFailure(t), goRoundCycle},
		{"long", longFailure(), jumpThroughLongRun},
		{"empty", &sim.Failure{Kind: sim.BrokenInvariant}, stayAtStart},
	} {
		saved, err := json.Marshal(c.failure)
		require.NoError(t, err)
		page := filepath.Join(t.TempDir(), "failure.html")
		command.Run(t, ".", nil, fsmdraw, "-o", page, writeFile(t, "failure.json", string(saved)))
		t.Run(c.name+" on a laptop", func(t *testing.T) { c.test(openSequence(browser, t, page, 1366, 650, "light"), c.failure) })
		t.Run(c.name+" on a phone", func(t *testing.T) { c.test(openSequence(browser, t, page, 390, 720, "dark"), c.failure) })
	}
}

func openSequence(browser context.Context, t *testing.T, file string, width, height int64, scheme string) sequencePage {
	p := sequencePage{openTab(browser, t, file), fmt.Sprint(width, "-", scheme)}
	p.do(chromedp.EmulateViewport(width, height))
	_, err := chromedp.Call(p.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
		Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}},
	})
	require.NoError(t, err)
	isWhite := evaluate[bool](p.tab, `getComputedStyle(document.body).backgroundColor === "rgb(255, 255, 255)"`)
	assert.Equal(t, scheme == "light", isWhite)
	return p
}

// settle returns when the address names the chosen step, and a frame has been drawn since.
func (p sequencePage) settle() {
	p.Helper()
	const script = `(async () => {
		const frame = () => new Promise(requestAnimationFrame);
		while (location.hash !== "#step=" + document.querySelector("[aria-current]").dataset.position) await frame();
		await frame();
		await frame();
		return true;
	})()`
	_, err := chromedp.Run(p.ctx, chromedp.Evaluate[bool](script, chromedp.EvalAwaitPromise))
	require.NoError(p, err)
}

// expectStep checks that a step is chosen, is in the address, and is in view below the headings.
func (p sequencePage) expectStep(position int) {
	p.Helper()
	p.settle()
	require.Equal(p, fmt.Sprint("#step=", position), evaluate[string](p.tab, "location.hash"))
	text, headings, view := p.box("[aria-current] .text"), p.box("#headings"), p.box("main")
	assert.InDelta(p, view.Y, headings.Y, 1, "the headings stick")
	assert.GreaterOrEqual(p, text.Y, headings.Y+headings.Height)
	assert.LessOrEqual(p, text.Y+text.Height, view.Y+view.Height)
	assert.GreaterOrEqual(p, text.X, view.X)
	assert.LessOrEqual(p, text.X+text.Width, view.X+view.Width+1)
	assert.True(p, evaluate[bool](p.tab, `document.documentElement.scrollWidth <= innerWidth && document.documentElement.scrollHeight <= innerHeight`), "only the diagram scrolls")
}

func racingFailure(t *testing.T) *sim.Failure {
	report, err := sim.Explore(func(w *sim.World) {
		quote := race.NewQuote(w.Dispatcher(), w.Pool(4), func(context.Context) (int, error) { return 42, nil })
		w.Sender("customer", sim.Call(quote, race.QuoteEventAsk()))
	})
	require.NoError(t, err)
	return report.Failure
}

func stepThroughRace(p sequencePage, f *sim.Failure) {
	assert.Equal(p, []string{"customer", "quote", "jobs of quote", "the clock"}, p.texts(".name"))
	assert.Contains(p, p.texts("#message")[0], f.Message)
	assert.Equal(p, []string{fmt.Sprintf("FSMGEN_SIM_SEED=%d go test", f.Seed)}, p.texts("#replay code"))
	assert.Equal(p, []string{"Idle"}, p.texts(".machine .state"))
	assert.Empty(p, p.texts("#cycle"))

	p.click("#next")
	p.expectStep(1)
	arrow, customer, quote := p.box("[aria-current] .rightward"), p.box(".sender"), p.box(".machine")
	assert.InDelta(p, customer.X+customer.Width/2, arrow.X, 1)
	assert.InDelta(p, quote.X+quote.Width/2, arrow.X+arrow.Width, 1)

	p.press(kb.ArrowRight)
	assert.Equal(p, []string{"Fetching"}, p.texts(".machine .state"))
	p.click(`[data-position="5"] .text`)
	p.expectStep(5)
	assert.Equal(p, []string{"Unavailable"}, p.texts(".changed .state"))
	p.photograph("sequence-race-" + p.screen)
	p.click("#previous")
	assert.Equal(p, []string{"Fetching"}, p.texts(".machine .state"))

	p.press(kb.End + kb.ArrowDown)
	p.expectStep(len(f.Steps))
	p.press(kb.Home + kb.ArrowUp)
	p.expectStep(0)
}

func livelockFailure(t *testing.T) *sim.Failure {
	proof, err := sim.Search(backoff.Scenario(2, true))
	require.NoError(t, err)
	return proof.Failure
}

func goRoundCycle(p sequencePage, f *sim.Failure) {
	first := len(f.Steps) - f.Cycle + 1
	assert.Len(p, p.texts(".in-cycle"), f.Cycle)
	p.click("#cycle")
	p.expectStep(first)
	p.press(kb.End)
	p.expectStep(len(f.Steps))
	p.photograph("sequence-livelock-" + p.screen)
	p.press(kb.ArrowRight)
	p.expectStep(first)
}

const markupName = `</script><img src=x> & "co"`

// longFailure has 6,000 steps among 12 machines, with awkward names.
func longFailure() *sim.Failure {
	names := []string{"خادم الطلبات 1", markupName, strings.Repeat("VeryLongName", 10), "عميل"}
	states := []string{"قيد الانتظار", "مكتمل", strings.Repeat("Region+", 12) + "Last"}
	f := &sim.Failure{Kind: sim.NeverRests, Message: strings.Repeat(markupName+" waits for "+names[0]+"; ", 20), Replay: strings.Repeat("Ymp", 200)}
	for i := range 12 {
		f.Participants = append(f.Participants, story.Participant{Role: story.Machine, Name: names[i%len(names)], State: states[0]})
	}
	for i := range 6000 {
		step := story.Step{From: i * 5 % 12, To: i % 12, State: states[i/12%len(states)]}
		step.Text = fmt.Sprintf("%s in %s gets Ping(n: %d) -> %s", f.Participants[step.To].Name, states[0], i, step.State)
		if i%7 == 0 {
			step.Fault = story.Lost
		}
		f.Steps = append(f.Steps, step)
	}
	return f
}

func jumpThroughLongRun(p sequencePage, f *sim.Failure) {
	assert.Contains(p, p.texts(".name"), markupName)
	assert.Empty(p, p.texts("img"))
	p.press(kb.End)
	p.expectStep(6000)

	evaluate[string](p.tab, `location.hash = "#step=3001"`)
	p.expectStep(3001)
	assert.Equal(p, []string{f.Steps[3000].Text}, p.texts("[aria-current] .text"))
	assert.Equal(p, []string{"خادم الطلبات 1", "قيد الانتظار", "مكتمل"}, p.texts("[aria-current] bdi"))
	assert.Equal(p, f.Steps[3000].State, p.texts(".state")[0])
	p.photograph("sequence-long-" + p.screen)

	p.do(chromedp.Reload())
	p.expectStep(3001)
	before := p.box("#headings").X
	p.do(chromedp.KeyEvent(kb.ArrowRight, chromedp.KeyModifiers(chromedp.ModifierShift)))
	assert.Less(p, p.box("#headings").X, before, "Shift scrolls sideways")
	p.press(kb.ArrowLeft)
	p.expectStep(3000)
}

func stayAtStart(p sequencePage, _ *sim.Failure) {
	p.click("#next")
	p.expectStep(0)
}
