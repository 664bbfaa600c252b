package integration

import (
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fsmgen/fsmgen/tests/integration/internal/command"
)

func TestPage(t *testing.T) {
	browser, fsmdraw := startBrowser(t), build(t, "fsmdraw")
	draw := func(t *testing.T, args ...string) tab {
		out := filepath.Join(t.TempDir(), "page.html")
		command.Run(t, "../..", nil, append([]string{fsmdraw, "-o", out}, args...)...)
		return openTab(browser, t, out)
	}
	for name, test := range map[string]func(*testing.T, drawer){
		"mouse": exploreByMouse, "keyboard": exploreByKeyboard, "coverage": showCoverage, "text": showAwkwardText, "large": exploreLargeMachine,
		"statechart": exploreStatechart, "statechart coverage": showStatechartCoverage, "outcomes": markOutcomes, "parent": describeParent,
		"address": keepViewInAddress, "stepper": stepThroughStatechart, "zoom": zoomToLabels, "phone": useOnPhone, "names": showAwkwardNames,
	} {
		t.Run(name, func(t *testing.T) { test(t, draw) })
	}
}

type drawer func(t *testing.T, args ...string) tab

func exploreByMouse(t *testing.T, draw drawer) {
	p := draw(t, "machines/vertex.fsm")
	p.photograph("vertex")
	assert.Len(t, p.texts("#matrix tbody td"), 10*20)
	assert.Equal(t, 5, evaluate[int](p, `new Set([...document.querySelectorAll("#matrix tbody td")].map(e => getComputedStyle(e).backgroundColor)).size`))
	assert.Contains(t, p.texts("#details")[0], "Vertex is one stage of a DAG")

	p.click("#with-labels")
	p.click("#zoom-fit")
	const node = `#overview [data-state="INITED"] text`
	before := p.box(node)
	x, y := before.X+before.Width/2, before.Y+before.Height/2
	p.do(chromedp.MouseEvent(input.DispatchMouseEventTypeMousePressed, x, y, chromedp.ButtonLeft),
		chromedp.MouseEvent(input.DispatchMouseEventTypeMouseMoved, x+50, y+20, chromedp.ButtonLeft),
		chromedp.MouseEvent(input.DispatchMouseEventTypeMouseReleased, x+50, y+20, chromedp.ButtonLeft))
	assert.InDelta(t, before.X+50, p.box(node).X, 1, "a drag pans, and chooses nothing")
	p.click("#zoom-in")
	assert.InEpsilon(t, 1.3*before.Width, p.box(node).Width, 0.05)
	zoomed := p.box(node)

	p.click(node)
	assert.Equal(t, []string{"state INITED"}, p.texts("#details h2"))
	assert.Empty(t, p.texts("#overview"))
	assert.Contains(t, p.texts("#fans .arc"), "V_INIT / Init [ready]")
	assert.NotContains(t, p.texts("#fans .arc"), "V_INIT / Init [deferred]")
	p.photograph("state")

	p.click(`#fans [data-event="V_INIT"]`)
	assert.Equal(t, []string{"V_INIT / Init [waiting]", "V_INIT / Init [deferred]", "V_INIT / Init [ready]", "V_INIT / Init [failed]"}, p.texts("#fans .arc"))
	p.click(`#matrix [data-at="-1,0"]`)
	p.photograph("event")
	p.click("#show-all")
	assert.Equal(t, zoomed, p.box(node), "the view comes back as it was left")
	assert.Zero(t, evaluate[int](p, `performance.getEntriesByType("resource").length`))
}

func exploreByKeyboard(t *testing.T, draw drawer) {
	p := draw(t, "tests/integration/ticket/ticket.fsm")
	tabTo := func(selector string) {
		for presses := 0; !evaluate[bool](p, `document.activeElement.matches(%q)`, selector); presses++ {
			require.Less(t, presses, 40, "Tab does not reach %s", selector)
			p.press(kb.Tab)
		}
	}
	tabTo("#viewport")
	before := p.box("#canvas")
	p.press(kb.ArrowRight)
	assert.InDelta(t, before.X-80, p.box("#canvas").X, 1)
	p.press("+")
	assert.Greater(t, p.box("#canvas").Width, before.Width)
	p.photograph("nested")

	tabTo("#matrix button")
	p.press(kb.ArrowDown + kb.End + kb.ArrowLeft + kb.Enter)
	assert.Equal(t, []string{"state Right", "event Expire"}, p.texts("#details h2"))
	assert.Contains(t, p.texts("#details li")[0], "from Open")
	tabTo("#details p a")
	p.press(kb.Enter)
	assert.Contains(t, p.texts("#details li")[2], "on Close")
	p.press(kb.Escape)

	p.press("s")
	tabTo(`[data-answer="ToRight"]`)
	p.press(kb.Enter)
	assert.Equal(t, []string{"start in Left", "Left: ToRight / Move → Rightenter Arrive"}, p.texts("#trail li"))
	tabTo(`[data-answer="Close"]`)
	p.press(kb.Enter)
	assert.Equal(t, []string{"Closed", "Closedfinal"}, p.texts("#current, #matrix .here"))
	p.press("u")
	assert.Equal(t, []string{"Right"}, p.texts("#current"))
	p.press("uu")
	assert.Equal(t, []string{"Left"}, p.texts("#current"))
}

func showCoverage(t *testing.T, draw drawer) {
	taken := filepath.Join(t.TempDir(), "arcs.jsonl")
	test := func(pattern, dir string) {
		command.Run(t, "../..", []string{"FSMGEN_COVERAGE=" + taken}, "go", "test", "-count", "1", "-run", pattern, dir)
	}
	test("RandomDAGs", "./runtime/engine")
	p := draw(t, "--coverage", taken, "machines/vertex.fsm")
	assert.Contains(t, p.texts(".outline .has-untaken text"), "NEW")
	p.click("#with-labels")
	marked := markedLines(p)
	assert.Contains(t, marked, "V_INTERNAL_ERROR / Break")
	assert.NotContains(t, marked, "V_INIT / Init [ready]")
	p.photograph("coverage-overview")
	p.click(`#matrix [data-at="0,-1"]`)
	assert.Contains(t, p.texts("#fans text.never"), "V_INTERNAL_ERROR / Break  ✗ never taken")
	assert.Contains(t, p.texts("#fans .arc:not(.never)"), "V_INIT / Init [ready]")
	assert.NotEmpty(t, p.texts("#matrix td.never"))
	p.photograph("coverage")

	test(".", "./examples/order")
	p = draw(t, "--coverage", taken, "examples/order/order.fsm")
	assert.Contains(t, p.texts("#summary")[0], ", 0 never taken")
}

func showAwkwardText(t *testing.T, draw drawer) {
	const text = `</script><script>console.log(1)</script><img src=x> <!-- &amp; {{.}} " ' \ ${a} é 開`
	p := draw(t, writeFile(t, "a--&b.fsm", fmt.Sprintf(`// %[1]s
		machine constructor { initial toString
		// %[1]s
		event length as %[1]q
		// %[1]s
		state toString as %[1]q { on length -> viewport }
		state viewport { ignore length } }`, text)))
	assert.Equal(t, []string{text}, p.texts("#details .doc"))
	assert.Contains(t, p.texts("#overview text"), "as "+strconv.Quote(text))
	p.click(`#matrix [data-at="0,0"]`)
	assert.Equal(t, []string{text, text}, p.texts("#details .doc"))
	assert.Equal(t, 2, evaluate[int](p, `document.querySelectorAll("script, img").length`))
}

// largeMachine has 1,000 states and 100 events.
func largeMachine() string {
	var text strings.Builder
	for i := range 100 {
		fmt.Fprintf(&text, "event E%d\n", i)
	}
	for i := range 1000 {
		fmt.Fprintf(&text, "state S%d { on E%d -> S%d; otherwise ignore }\n", i, i%100, (i+1)%1000)
	}
	return "machine Large { initial S0\n" + text.String() + "}"
}

func exploreLargeMachine(t *testing.T, draw drawer) {
	p := draw(t, writeFile(t, "large.fsm", largeMachine()))
	assert.Equal(t, []string{"E99", "E0"}, p.texts("#fans .arc"))
	p.click(`#matrix [data-at="-1,0"]`)
	assert.Len(t, p.texts("#details li"), 200)
	p.click("#details .more")
	assert.Len(t, p.texts("#details li"), 400)
	p.click(`#matrix [data-at="0,-1"]`)
	p.click(`#fans [data-state="S999"]`)
	assert.Equal(t, []string{"S999"}, p.texts("#matrix th.chosen"))
	assert.Less(t, p.box("#matrix th.chosen").Y, 900.0)
	p.photograph("large")
}

// cellLabel returns what a cell of the matrix says in words.
func cellLabel(p tab, row, column int) string {
	return evaluate[string](p, `document.querySelector('#matrix [data-at="%d,%d"]').title`, row, column)
}

func exploreStatechart(t *testing.T, draw drawer) {
	p := draw(t, "docs/client.fsm")
	p.photograph("statechart")
	assert.Equal(t, []string{"8 states, 9 events, 14 arcs"}, p.texts("#summary"))
	assert.Contains(t, p.texts("#details .code"), "before each Audit(from, event, to)")
	assert.Equal(t, []string{"Down", "Dialing", "Up", "Anonymous", "Known", "Idle", "Busy", "Suspended", "Closed"}, p.texts("#matrix tbody th"))
	assert.Equal(t, `Down on Open: if HasAddress → Dialing, else rejected "no address is set"`, cellLabel(p, 0, 0))
	assert.Equal(t, "Down on Submit: deferred", cellLabel(p, 0, 2))
	assert.Equal(t, "Known on Submit: left to other states", cellLabel(p, 4, 2))
	assert.Equal(t, "Busy on (always): if Flushed → Idle", cellLabel(p, 6, 9))

	// A leaf in a region has the arcs of its parallel state, and every arc that may enter it.
	p.click(`#matrix [data-at="5,-1"]`)
	assert.ElementsMatch(t, []string{
		"Close", "Suspend", "Submit if in Known / Write", "Dialed / KeepConn [ok] → Up", "(always) if Flushed", "Resume → deep history Up",
	}, p.texts("#fans .arc"))
	assert.Regexp(t, `^on Submit if in Known do Write .* Busy.*else defer Submit`, p.texts("#details li")[0])
	p.photograph("statechart-leaf")

	p.click(`#matrix [data-at="2,-1"]`)
	assert.Equal(t, []string{"parallel state Up"}, p.texts("#details h2"))
	p.photograph("statechart-parallel")
	p.click(`#matrix [data-at="1,7"]`)
	assert.Equal(t, []string{"state Dialing", "internal event Dialed"}, p.texts("#details h2"))
	assert.Contains(t, p.texts("#details .code"), "run Dial fire Dialed")
	p.click(`#matrix [data-at="-1,9"]`)
	assert.Equal(t, []string{"(always) if Flushed"}, p.texts("#fans .arc"))
}

func showStatechartCoverage(t *testing.T, draw drawer) {
	const reason = `</script><img src=x> "`
	source := writeFile(t, "player.fsm", fmt.Sprintf(`parallel machine Player {
		event Play, Stop, Reset
		on Reset if Dirty -> Paused + Dark
		on Reset -> reenter
		state Transport {
			initial Paused
			state Paused { on Play if Local -> Playing; on Play if Online -> Playing; reject Play %q; ignore Stop }
			state Playing { always if Ended -> Paused; on Stop -> history Transport; ignore Play }
		}
		state Player { initial Dark; state Dark }
	}`, reason))
	taken := writeFile(t, "arcs.jsonl", `{"machine":"Player","from":"Paused","event":"Play","outcome":"","guard":"Online"}
		{"machine":"Player","from":"Playing","event":"","outcome":"","guard":"Ended"}
		{"machine":"Player","from":"Player","event":"Reset","outcome":""}`)
	p := draw(t, "--coverage", taken, source)
	p.photograph("statechart-coverage")
	assert.Equal(t, []string{"3 states, 3 events, 6 arcs, 3 never taken"}, p.texts("#summary"))
	marked := markedLines(p)
	assert.ElementsMatch(t, []string{"Play #1 if Local", "Stop", "Reset if Dirty"}, marked)
	assert.Equal(t, "Paused on Play: if Local → Playing (never taken), else if Online → Playing, else rejected "+strconv.Quote(reason), cellLabel(p, 1, 0))

	p.click(`#matrix [data-at="0,-1"]`)
	assert.Equal(t, []string{"parallel machine Player"}, p.texts("#details h2"))
	p.click(`#matrix [data-at="1,0"]`)
	assert.Contains(t, p.texts("#details .code"), "reject Play "+strconv.Quote(reason))
	assert.Equal(t, 2, evaluate[int](p, `document.querySelectorAll("script, img").length`))
}
