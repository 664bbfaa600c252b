package importer_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

// detail is a small input, and pieces of its result. A piece that starts with ! must be missing.
type detail struct {
	input string
	want  []string
}

func testDetails(t *testing.T, path, prefix string, details map[string]detail) {
	for name, d := range details {
		t.Run(name, func(t *testing.T) {
			result := importText(path, prefix+d.input)
			requireSound(t, result)
			text := strings.Join(strings.Fields(strings.ReplaceAll(printed(result), "// ", "")), " ")
			for _, piece := range d.want {
				if missing, ok := strings.CutPrefix(piece, "!"); ok {
					assert.NotContains(t, text, missing)
				} else {
					assert.Contains(t, text, piece)
				}
			}
		})
	}
}

const conditional = "only under this condition"

func TestWaysToBuildALooplabMachine(t *testing.T) {
	const prefix = `package p
import ("flag"; "maps"; "github.com/looplab/fsm")
func arc(name string) fsm.EventDesc { return fsm.EventDesc{Name: name, Src: []string{"here"}, Dst: "there"} }
func table(names ...string) (t fsm.Events) { for _, name := range names { t = append(t, arc(name)) }; return }
func build(t fsm.Events, c fsm.Callbacks) *fsm.FSM { return fsm.NewFSM("here", t, c) }
`
	testDetails(t, "m.go", prefix, map[string]detail{
		"a flag that may be set": {
			`func f(x int) { t := table("go"); var off bool; if x > 0 { off = true }; if !off { t = append(t, arc("run")) }; build(t, nil) }`,
			[]string{"event Run", conditional},
		},
		"a setting with a setter": {
			`var mode = "basic"; func Set(m string) { mode = m }; func f() { t := table("go"); if mode == "pro" { t = append(t, arc("run")) }; build(t, nil) }`,
			[]string{"event Run", conditional},
		},
		"a field whose address is taken": {
			`type c struct{ pro bool }; func f() { var o c; flag.BoolVar(&o.pro, "", false, ""); t := table("go"); if o.pro { t = append(t, arc("run")) }; build(t, nil) }`,
			[]string{"event Run", conditional},
		},
		"a field that may be changed": {`func f(x bool) { t := table("go"); if x { t[0].Dst = "away" }; build(t, nil) }`, []string{"can have several values"}},
		"a helper whose result is used": {
			`func add(c fsm.Callbacks) error { c["there"] = g; return nil }; func f() { c := fsm.Callbacks{}; if err := add(c); err != nil { return }; build(table("go"), c) }`,
			[]string{"enter EnterThere"},
		},
		"maps.Copy and delete": {
			`func f() { c := fsm.Callbacks{"here": g}; maps.Copy(c, fsm.Callbacks{"there": g}); delete(c, "here"); build(table("go"), c) }`,
			[]string{"enter EnterThere", "!EnterHere"},
		},
		"a copy of an unknown map": {`func f(more fsm.Callbacks) { c := fsm.Callbacks{}; maps.Copy(c, more); build(table("go"), c) }`, []string{"some callbacks are left out"}},
		"functional options": {
			`type b struct{ t fsm.Events }; func with(name string) func(*b) { return func(o *b) { o.t = append(o.t, arc(name)) } }
			func make2(options ...func(*b)) { o := &b{}; for _, option := range options { option(o) }; build(o.t, nil) }; func f() { make2(with("go"), with("run")) }`,
			[]string{"on Go, Run -> There"},
		},
		"recursion": {
			`func add(t fsm.Events, names []string) fsm.Events { if len(names) == 0 { return t }; return add(append(t, arc(names[0])), names[1:]) }
			func f() { build(add(nil, []string{"go", "run"}), nil) }`,
			[]string{"on Go, Run -> There"},
		},
		"fallthrough, labels and a loop with only a condition": {
			`func f() { var t fsm.Events; switch 1 { case 1: t = table("go"); fallthrough; case 2: t = append(t, arc("run")) }
			outer: for range 2 { for range 2 { continue outer }; t = append(t, arc("never")) }
			names := [...]string{1: "hop", 2: "skip"}; i := 1; for i < len(names) { t = append(t, arc(names[i])); i++ }; build(t, nil) }`,
			[]string{"on Go, Run, Hop, Skip -> There", "!Never"},
		},
		"machines that differ only in callbacks": {
			`func NewPlain() { build(table("go"), nil) }; func NewAudited() { build(table("go"), fsm.Callbacks{"before_go": g}) }; func Again() { NewPlain() }`,
			[]string{"machine Plain", "machine Audited", "!machine Again", "!Plain2"},
		},
		"copies of a table and of a struct": {
			`var base = table("go"); func to(e fsm.EventDesc) fsm.EventDesc { e.Name = "run"; return e }
			func NewOne() { t := append(fsm.Events{}, base...); t[0].Dst = "away"; build(t, nil) }; func NewTwo() { build(append(base, to(base[0])), nil) }`,
			[]string{"on Go -> Away", "on Go, Run -> There"},
		},
		"variables that register themselves": {
			`var t fsm.Events; func reg(name string) string { t = append(t, arc(name)); return name }; var Go, _ = reg("go"), reg("run"); func f() { build(t, nil) }`,
			[]string{"on Go, Run -> There", "!left out"},
		},
		"a table that other code adds to": {
			`var t fsm.Events; func Add() { t = append(t, arc("run")) }; func f() { t = append(t, arc("go")); build(t, nil) }`,
			[]string{"some events are left out"},
		},
	})
}

func TestWaysToBuildAStatelessMachine(t *testing.T) {
	const prefix = `package p
import ("context"; "example.com/other"; "github.com/qmuntal/stateless")
func has(role string) stateless.GuardFunc { return func(ctx context.Context, _ ...any) bool { return ctx.Value("role") == role } }
func note(context.Context, ...any) error { return nil }
func f(x bool) { m := stateless.NewStateMachine("here"); here := m.Configure("here")
`
	testDetails(t, "m.go", prefix, map[string]detail{
		"one factory for two guards": {
			`for _, role := range []string{"author", "admin"} { here.Permit(role, "there", has(role)) } }`,
			[]string{"on Author if HasAuthor ->", "on Admin if HasAdmin ->"},
		},
		"one action for two triggers": {
			`here.Permit("go", "there").Permit("run", "there"); m.Configure("there").OnEntryFrom("go", note).OnEntryFrom("run", note) }`,
			[]string{`ran only for "go" and "run"`, "!Note2"},
		},
		"a counter that a callback changes": {
			`n := 0; here.OnExit(func(context.Context, ...any) error { n++; return nil }).PermitDynamic("go", func(context.Context, ...any) (any, error) { if n > 2 { return "dead", nil }; return "there", nil }) }`,
			[]string{"-> Dead | There"},
		},
		"one action twice":      {`here.Ignore("go").OnExit(note).OnExit(note) }`, []string{"exit Note ", "exit Note2"}},
		"methods as values":     {`in := m.Configure; permit := in("there").Permit; permit("back", "here") }`, []string{"on Back -> Here"}},
		"a guard that may be":   {`var g []stateless.GuardFunc; if x { g = append(g, has("a")) }; here.Permit("go", "there", g...) }`, []string{conditional}},
		"a machine in a struct": {`type holder struct{ m any }; here.Ignore("go"); other.Extend(&holder{m}) }`, []string{"`Extend` cannot be followed"}},
		"a struct as a trigger": {`here.Permit(Flip, "there") }; type t struct{ n string }; var Flip = t{"flip"}`, []string{"on Flip -> There", "Flip are guessed"}},
		"equal values of two types": {
			`here.Permit(open, "there").Permit(lock, "locked") }; type a int; type b int; const (open a = 0; lock b = 0)`,
			[]string{"on Open -> There", "on Lock -> Locked"},
		},
	})
}

func TestDetailsOfMermaid(t *testing.T) {
	testDetails(t, "m.mmd", "stateDiagram-v2", map[string]detail{
		"an else that comes first": {
			"\nstate c <<choice>>\n[*] --> A\nA --> c : go [ready]\nc --> B : else\nc --> C : [big]",
			[]string{"on Go if Ready, Big -> C on Go if Ready -> B"},
		},
		"statements on one line": {"; [*] --> A; A --> B : go", []string{"on Go -> B"}},
		"escaped arrows":         {"\n[*] --&gt; A\nA --&gt; B : go", []string{"on Go -> B"}},
		"an index is no guard":   {"\n[*] --> A\nA --> B : items[0] > 1", []string{`event Items0Above1 as "items[0] > 1"`}},
		"lengths of time":        {"\n[*] --> A\nA --> B : after 1h30m\nB --> A : after 1 moon", []string{"after 90m fire", "is read as an event"}},
		"an internal transition": {"\n[*] --> A\nA : on tick / count", []string{"on Tick do Count"}},
		"control characters":     {"\n[*] --> Idle\nIdle : red\x1b[31m", []string{"red [31m"}},
	})
}

func TestDetailsOfDocuments(t *testing.T) {
	testDetails(t, "README.md", "", map[string]detail{
		"options and a link": {"# [Lamp](http://example.com) {#lamp}\n```{mermaid}\n:caption: x\nstateDiagram\n[*] --> A\n```", []string{"machine Lamp {"}},
	})
	testDetails(t, "m.puml", "", map[string]detail{
		"a path to a state": {"[*] --> Run\nstate Run {\n[*] --> Slow\n}\nRun.Slow --> Run.Fast : press <b>", []string{`on PressB -> Fast`, "!RunSlow"}},
	})
	testDetails(t, "m.rst", "", map[string]detail{
		"another file": {".. mermaid:: other.mmd\n\n.. uml::\n\n  [*] --> A\n  \\\n\n", []string{"`other.mmd` is not opened"}},
	})
}

func TestDetailsOfXStateAndSCXML(t *testing.T) {
	testDetails(t, "m.json", "", map[string]detail{
		"a comment among the states": {`{"initial": "a", "states": {"$comment": "hi", "a": {"states": {"b": {}}}}}`, []string{"initial A", `"$comment" is left out`}},
		"services without names":     {`{"states": {"a": {"invoke": [{"src": "() => 1"}, {"src": "() => 2"}]}}}`, []string{"run InvokeInA ", "run InvokeInA2 "}},
	})
	testDetails(t, "m.scxml", "", map[string]detail{
		"a cancel": {`<scxml><state id="a"><transition event="e"><cancel sendid="t"/></transition></state></scxml>`, []string{"cannot cancel a time-out"}},
	})
}
