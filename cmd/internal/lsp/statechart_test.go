package lsp

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// link returns a machine that uses the whole language, with one piece of its text changed.
func link(t *testing.T, old, changed string) string {
	content, err := os.ReadFile("../../../dsl/testdata/statechart.fsm")
	require.NoError(t, err)
	require.Contains(t, string(content), old)
	return strings.Replace(string(content), old, changed, 1)
}

func TestCompletionInAStatechart(t *testing.T) {
	const states = "Down Dialing Up Auth Anonymous Known Traffic Idle Busy Suspended Closed"
	for _, c := range []struct{ old, changed, want string }{
		{"always if Flushed -> Idle", "always ‸", "if do ->"},
		{"always if Flushed -> Idle", "always if ‸", "HasAddress Banned in not"},
		{"always if Flushed -> Idle", "always if not ‸", "HasAddress Banned in"},
		{"always if Flushed -> Idle", "always if Flushed ‸", "do ->"},
		{"always if Flushed -> Idle", "always if Flushed(‸)", "from event"},
		{"always if Flushed -> Idle", "always if Flushed, not in ‸", "Anonymous Known"},
		{"lost -> Down", "lost -> Down\n}\nalways do Abort { done -> Idle; ‸", "lost"},
		{"do Write(id) -> Busy", "do Write(id, ‸) -> Busy", "from event"},
		{"if in Known do", "if Fits(from, ‸) do", "id event"},
		{"defer Submit", "defer Submit ‸", "if"},
		{"defer Submit", "defer Submit if Fits(‸)", "id from event"},
		{"defer Submit", "defer ‸", "Submit Open Close Login Suspend Resume Dialed GiveUp Pause"},
		{"-> deep history Up", "-> ‸", states + " stay reenter history deep history"},
		{"-> deep history Up", "-> reenter ‸", states + " history deep history"},
		{"-> deep history Up", "-> Known + ‸", states + " history deep history"},
		{"-> deep history Up", "-> deep ‸", "history"},
		{"-> deep history Up", "-> deep history ‸", "Up Auth Traffic"},
		{"-> deep history Up", "-> history Up ‸", "else"},
		{"-> deep history Up", "-> history Up else ‸", "Auth Traffic Anonymous Known Idle Busy"},
		{"-> deep history Up", "-> history Nowhere else ‸", ""},
		{"initial Idle", "initial ‸", "Idle Busy history deep history"},
		{"exit Wake(to)", "run ‸", "Dial"},
		{"exit Wake(to)", "run Dial ‸", "fire"},
		{"exit Wake(to)", "run Dial fire ‸", "Dialed"},
		{"exit Wake(to)", "before ‸", "enter exit each"},
		{"exit Wake(to)", "before exit ‸", "Audit Flush Write Release"},
		{"exit Wake(to)", "exit Wake(‸)", "from event to"},
		{"Release(why)", "Release(‸)", "why from event to"},
		{"Greet(from)", "Greet(‸)", "from event to"},
		{"exit Wake(to)", "on Login -> Up\nbefore each Log(‸)", "from event to"},
		{"Audit(from, event, to)", "Audit(from, ‸)", "event to"},
		{"before each Audit(from, event, to)", "before ‸", "each"},
		{"before each Audit(from, event, to)", "internal ‸", "event"},
		{"before each Audit(from, event, to)", "parallel ‸", "state"},
		// Of the events that Idle has no rule for, only Submit is for its region to decide.
		{"Busy\n\t\t\t\tdefer Submit", "Busy\ndefer ‸", "Submit Open Close Login Suspend Resume Dialed GiveUp Pause"},
	} {
		items := ask[[]completionItem](open(t, link(t, c.old, c.changed)), "completion", object{})
		assert.Equal(t, c.want, strings.Join(mapSlice(items, func(i completionItem) string { return i.Label }), " "), c.changed)
	}
}

func TestHoverInAStatechart(t *testing.T) {
	for name, want := range map[string]string{
		"‸Down {":       "\ton Open if HasAddress, not Banned(from) -> Dialing\n\treject Open \"no address is set\"\n",
		"‸Dialing {":    "\trun Dial(from) fire Dialed\n",
		"‸Up {":         "parallel state Up {\n\tbefore exit Flush(event)\n\ton Open -> reenter history Up\n",
		"‸Auth {":       "state Auth { // a region of Up\n",
		"‸Busy {":       "\tdefer Submit\n\talways if Flushed -> Idle\n\talways if not in Known do Abort { done -> Idle; lost -> Down }\n}",
		"‸Closed {":     "GiveUp \"the link is closed\" // otherwise",
		"‸Dialed(conn":  "internal event Dialed(conn net.Conn, err error)\n",
		"‸Submit(id":    "\n\ndefer Submit // in Down, Dialing, Idle, Busy, Suspended\non Submit if in Known do Write(id) -> Busy // in Idle\nreject",
		"‸Login(token":  "\nreject Login if in Busy \"a request is under way\" // in Known\nignore Login // in Known\n",
		"‸Banned":       "if Banned(from State) // says whether a rule applies",
		"‸Dial(from)":   "run Dial(from State) // a job that returns (conn net.Conn, err error)",
		"‸Release(why)": "Release(why string) // runs before a step, and can refuse it",
	} {
		says := ask[hover](open(t, link(t, strings.TrimPrefix(name, "‸"), name)), "hover", object{}).Contents.Value
		assert.Contains(t, says, want)
		assert.NotContains(t, says, "undecided")
	}
	for _, at := range []string{"Idle {", "Submit(id"} {
		text := strings.Replace(link(t, "Busy\n\t\t\t\tdefer Submit", "Busy"), at, "‸"+at, 1)
		assert.Equal(t, 1, strings.Count(ask[hover](open(t, text), "hover", object{}).Contents.Value, "// undecided: Submit"), at)
	}
}

func TestOutlineNamesRegionsAndInternalEvents(t *testing.T) {
	details := map[string]string{}
	var collect func(symbols []documentSymbol)
	collect = func(symbols []documentSymbol) {
		for _, s := range symbols {
			details[s.Name] = s.Detail
			collect(s.Children)
		}
	}
	collect(ask[[]documentSymbol](open(t, link(t, "", "")), "documentSymbol", object{}))
	assert.Subset(t, details, map[string]string{
		"Open": "event", "GiveUp": "internal event", "Up": "parallel state", "Auth": "region", "Known": "state", "Closed": "final state",
	})
}

func TestRenameInAStatechart(t *testing.T) {
	for _, old := range []string{"Known", "Anonymous", "Auth", "Idle", "Dialed", "Submit", "Banned", "Audit", "lost"} {
		e := open(t, link(t, old, "‸"+old))
		want := strings.ReplaceAll(e.text, old, "Other")
		assert.Empty(t, e.apply(ask[workspaceEdit](e, "rename", object{"newName": "Other"}).Changes[uri]...))
		assert.Equal(t, want, e.text)
	}
}

func TestQuickFixesForASelfTarget(t *testing.T) {
	for i, want := range []string{"stay", "reenter"} {
		e := open(t, strings.ReplaceAll(edited("on Pull -> Shut", "on Pull do Tug -> Shut |\n/* 😀 */ Open"), "\n", "\r\n"))
		actions := ask[[]codeAction](e, "codeAction", object{"range": (<-e.published).Diagnostics[0].Range})
		require.Equal(t, []string{"Write `stay` to remain in Open", "Write `reenter` to leave Open and enter it again"},
			mapSlice(actions, func(a codeAction) string { return a.Title }))
		assert.Empty(t, e.apply(actions[i].Edit.Changes[uri]...))
		assert.Contains(t, e.text, "on Pull do Tug { Shut -> Shut\r\n/* 😀 */ Open -> "+want+" }\r\n")
	}
}
