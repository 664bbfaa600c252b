package integration

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// A browser does some things a little later, which the tests wait for.
const patience, pause = 30 * time.Second, 20 * time.Millisecond

func markedLines(p tab) []string {
	return evaluate[[]string](p, `[...document.querySelectorAll("#overview .never")].map(e => e.previousSibling.textContent.trim())`)
}

func markOutcomes(t *testing.T, draw drawer) {
	source := writeFile(t, "m.fsm", `machine M { initial A; event Pay, exit, Again
		state A { exit Leave; on Pay do C { ok -> B; declined -> stay; fraud -> reject; retry -> reenter }; on exit do X; on Again -> reenter }
		state B { otherwise ignore } }`)
	taken := `{"machine":"M","from":"A","event":"Again","outcome":""}`
	for _, outcome := range []string{"ok", "declined", "retry"} {
		taken += fmt.Sprintf("\n"+`{"machine":"M","from":"A","event":"Pay","outcome":%q}`, outcome)
	}
	p := draw(t, "--coverage", writeFile(t, "arcs.jsonl", taken), source)
	assert.Equal(t, []string{"Pay / C [fraud] (reject)", "exit / X"}, markedLines(p))
	assert.Contains(t, p.texts("#legend .reenters")[0], p.texts(`#matrix [data-at="0,2"]`)[0])
	p.click(`#matrix [data-at="1,0"]`)
	assert.Equal(t, []string{"B on Pay: ignored"}, p.texts("#caption"))
}

func describeParent(t *testing.T, draw drawer) {
	source := writeFile(t, "m.fsm", `machine M { initial P; event Back, Quit
		on Quit -> End
		state P { initial A; on Back -> A; state A; state B; state C }
		final state End { otherwise ignore } }`)
	p := draw(t, "--coverage", writeFile(t, "arcs.jsonl", `{"machine":"M","from":"B","event":"Back","outcome":""}`), source)
	assert.Regexp(t, `^on Quit \(line 2\) → End`, p.texts("#details li")[0])
	p.click("#details p a")
	assert.Equal(t, []string{"on Back (line 3) → stay from A ✗ never taken from A → A from B, C ✗ never taken from C"}, p.texts("#details li"))
}

func keepViewInAddress(t *testing.T, draw drawer) {
	p := draw(t, "tests/integration/ticket/ticket.fsm")
	p.click(`[data-answer="ToRight"]`)
	p.click(`#matrix [data-at="0,1"]`)
	assert.Equal(t, "#state=Left&event=ToRight&steps=ToRight", evaluate[string](p, "location.hash"))
	p.do(chromedp.Reload())
	assert.Equal(t, []string{"state Left", "event ToRight", "Right"}, p.texts("#details h2, #current"))

	evaluate[bool](p, `!history.back()`)
	require.Eventually(t, func() bool { return len(p.texts("#matrix th.chosen")) == 0 }, patience, pause, "Back undoes the choice")
	assert.Equal(t, []string{"machine Ticket", "Right"}, p.texts("#details h2, #current"))
	assert.Empty(t, evaluate[string](p, `byId("pick-state").value + byId("pick-event").value`))

	p.click("#restart")
	assert.Equal(t, []string{"Left"}, p.texts("#current"))
	p.click("#undo")
	assert.Equal(t, []string{"Right"}, p.texts("#current"))

	evaluate[bool](p, `!(location.hash = "#state=Gone&steps=ToRight,Gone,ToLeft")`)
	require.Eventually(t, func() bool { return len(p.texts("#misfits")) > 0 }, patience, pause, "the page names what does not fit")
	assert.Contains(t, p.texts("#misfits")[0], "state Gone, step Gone")
	assert.Equal(t, []string{"Right"}, p.texts("#current"))
}

func stepThroughStatechart(t *testing.T, draw drawer) {
	p := draw(t, "docs/client.fsm")
	answer := func(ids ...string) {
		for _, id := range ids {
			p.click(fmt.Sprintf("[data-answer=%q]", id))
		}
	}
	controls := p.box("#undo")
	answer("Submit", "Open")
	assert.Equal(t, []string{"Held: Submit", "Open: does HasAddress hold?"}, p.texts("#held, .question"))
	answer("no")
	assert.Equal(t, `Down: Open is rejected "no address is set"not HasAddress`, p.texts("#trail li")[2])
	answer("Open", "yes", "run:Dialing:0", "ok")
	assert.Contains(t, p.texts("#moves button"), "Submit → deferred", "its arc needs `in Known`")
	answer("Login", "no")
	assert.Equal(t, []string{"Known", "Busy"}, p.texts("#current strong"))
	assert.Equal(t, []string{""}, p.texts("#held"))
	p.photograph("stepper")
	answer("Suspend")
	assert.Contains(t, p.texts("#moves button"), "◷ after 14d fire GiveUp → Down")
	answer("Resume", "yes")
	assert.Equal(t, []string{"Known", "Idle"}, p.texts("#current strong"))
	assert.Equal(t, controls, p.box("#undo"))

	// A double click takes one step.
	steps := len(p.texts("#trail li"))
	button := p.box(`[data-answer="Logout"]`)
	p.do(chromedp.MouseClickXY(button.X+9, button.Y+9), chromedp.MouseClickXY(button.X+9, button.Y+9, chromedp.ClickCount(2)))
	assert.Len(t, p.texts("#trail li"), steps+1)

	// A jump keeps the other regions, and enters those of a new parallel state.
	jump := func(row int) []string {
		p.click(fmt.Sprintf(`#matrix [data-at="%d,-1"]`, row))
		p.click("#start-here")
		return p.texts("#current strong")
	}
	assert.Equal(t, []string{"Known", "Idle"}, jump(4))
	assert.Equal(t, []string{"Known", "Busy"}, jump(6))
	answer("no")
	assert.Equal(t, []string{"Suspended"}, jump(7))
	answer("Resume", "no")
	assert.Equal(t, []string{"Known", "Busy"}, p.texts("#current strong"), "a jump records history")
	jump(7)
	assert.Equal(t, []string{"Known", "Idle"}, jump(4))
}

func zoomToLabels(t *testing.T, draw drawer) {
	p := draw(t, "machines/vertex.fsm")
	assert.Empty(t, p.texts("#overview"))
	for clicks := 0; len(p.texts("#overview")) == 0; clicks++ {
		require.Less(t, clicks, 8)
		p.click("#zoom-in")
	}
	p.photograph("zoomed")
	assert.Greater(t, p.box("#overview [data-event]").Height, 10.0)
	for clicks := 0; len(p.texts("#overview")) > 0; clicks++ {
		require.Less(t, clicks, 8)
		p.click("#zoom-out")
	}
	wide := p.box("#canvas")
	p.do(chromedp.EmulateViewport(1000, 500))
	require.Eventually(t, func() bool { return p.box("#canvas").Width < wide.Width }, patience, pause, "a smaller window refits the picture")
}

func useOnPhone(t *testing.T, draw drawer) {
	p := draw(t, "machines/vertex.fsm")
	p.do(chromedp.EmulateViewport(390, 720, chromedp.EmulateMobile, chromedp.EmulateTouch), chromedp.Reload())
	touch := func(kind input.DispatchTouchEventType, points ...*input.TouchPoint) {
		_, err := chromedp.Call(p.ctx, input.DispatchTouchEvent, input.DispatchTouchEventParams{Type: kind, TouchPoints: append([]*input.TouchPoint{}, points...)})
		require.NoError(t, err)
	}
	const start, move, end = input.DispatchTouchEventTypeTouchStart, input.DispatchTouchEventTypeTouchMove, input.DispatchTouchEventTypeTouchEnd
	touch(start, &input.TouchPoint{X: 30, Y: 400})
	for y := 380.0; y > 300; y -= 20 {
		touch(move, &input.TouchPoint{X: 30, Y: y})
	}
	touch(end)
	require.Eventually(t, func() bool { return evaluate[float64](p, "scrollY") > 0 }, patience, pause, "a finger on the diagram scrolls the page")

	p.do(chromedp.Reload())
	evaluate[bool](p, `!scrollTo(0, 0)`)
	before := p.box("#canvas")
	touch(start, &input.TouchPoint{X: 150, Y: 300, ID: new(1.0)}, &input.TouchPoint{X: 250, Y: 300, ID: new(2.0)})
	for x := 260.0; x <= 300; x += 10 {
		touch(move, &input.TouchPoint{X: 150, Y: 300, ID: new(1.0)}, &input.TouchPoint{X: x, Y: 300, ID: new(2.0)})
	}
	touch(end)
	require.Eventually(t, func() bool { return p.box("#canvas").Width > 1.3*before.Width }, patience, pause, "two fingers zoom")
}

func showAwkwardNames(t *testing.T, draw drawer) {
	long := strings.Repeat("Long", 29) + "est"
	p := draw(t, writeFile(t, "m.fsm", fmt.Sprintf(`machine %[1]s { initial مغلق; event فتح
		state مغلق { on فتح -> مفتوح }; state مفتوح { on فتح -> %[1]s }; state %[1]s { ignore فتح } }`, long)))
	p.click(`[data-answer="فتح"]`)
	assert.Equal(t, "\u2068مغلق\u2069: \u2068فتح\u2069 → \u2068مفتوح\u2069", p.texts("#trail li")[1])
	p.click(`[data-answer="فتح"]`)
	p.click(`#matrix [data-at="2,-1"]`)
	p.photograph("names")
	caption := p.box("#caption")
	assert.LessOrEqual(t, caption.X+caption.Width, p.box("#zoom-in").X)
	assert.False(t, evaluate[bool](p, "document.documentElement.scrollWidth > innerWidth"))
}
