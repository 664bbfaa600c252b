package format_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fsmgen/fsmgen/dsl/format"
	"github.com/fsmgen/fsmgen/dsl/syntax"
)

func names(texts ...string) (list []syntax.Name) {
	for _, text := range texts {
		list = append(list, syntax.Name{Text: text})
	}
	return list
}

func name(text string) syntax.Name { return syntax.Name{Text: text} }

func block(stmts ...syntax.Stmt) syntax.Node { return syntax.Node{Block: &syntax.Block{Stmts: stmts}} }

func fileOf(stmts ...syntax.Stmt) *syntax.File {
	return &syntax.File{Machine: &syntax.Machine{Name: name("M"), Node: block(stmts...)}}
}

func TestABuiltTreeGetsCanonicalLayout(t *testing.T) {
	long := names(strings.Repeat("A", 60), strings.Repeat("B", 60))
	file := fileOf(
		&syntax.Events{Node: syntax.Node{Doc: "Both."}, List: []*syntax.Event{{Name: long[0]}, {Name: long[1]}}},
		&syntax.Events{List: []*syntax.Event{
			{Name: name("Pay"), Doc: "Pay has\n\ntwo paragraphs.", Params: []*syntax.Param{{Name: name("m"), Type: &syntax.Type{Text: "map[ string ]t.Time"}}}},
			{Name: name("Quit"), As: &syntax.Text{Value: `say "no"`}, Was: []syntax.Text{{Value: "a\nb"}, {Value: `c\`}}},
		}},
		&syntax.State{Name: name("Open"), Node: block(
			&syntax.On{Events: names("Pay"), Arc: syntax.Arc{Hook: &syntax.Call{Name: name("Take"), Args: names("m")}}, Node: block(
				&syntax.Outcome{Node: syntax.Node{Doc: "Paid in full."}, Name: name("ok"), Target: syntax.TargetOf(name("Done"))},
			)},
			&syntax.After{Duration: &syntax.Number{Text: "1.5s"}, Event: name("Quit")},
		)},
		&syntax.State{Name: name("Done"), Final: true, Node: block(&syntax.Otherwise{})},
		&syntax.State{Name: name("Spare")},
	)
	file.Imports = []*syntax.Import{{Alias: &syntax.Name{Text: "t"}, Path: syntax.Text{Value: "time"}}}
	printed, err := format.Tree(file)
	require.NoError(t, err)
	assert.Equal(t, `import t "time"

machine M {
	// Both.
	event `+long[0].Text+`,
		`+long[1].Text+`
	// Pay has
	//
	// two paragraphs.
	event Pay(m map[string]t.Time)
	event Quit as "say \"no\"" was "a\nb", "c\\"

	state Open {
		on Pay do Take(m) {
			// Paid in full.
			ok -> Done
		}
		after 1.5s fire Quit
	}

	final state Done { otherwise ignore }
	state Spare
}
`, string(printed))
}

func TestATreeThatCannotBeWrittenIsAnError(t *testing.T) {
	event := func(goType string) syntax.Stmt {
		return &syntax.Events{List: []*syntax.Event{{Name: name("E"), Params: []*syntax.Param{{Name: name("p"), Type: &syntax.Type{Text: goType}}}}}}
	}
	for want, file := range map[string]*syntax.File{
		"has no machine":           {},
		"did not parse":            fileOf(&syntax.Bad{}),
		"nil statement":            fileOf(nil),
		`"" is not a name`:         fileOf(&syntax.State{}),
		`"A, B" is not a name`:     fileOf(&syntax.Decline{Verb: syntax.Ignore, Events: names("A, B")}),
		`"fin-wait" is not a name`: fileOf(&syntax.Initial{Target: syntax.TargetOf(name("fin-wait"))}),
		`"2nd" is not a name`:      fileOf(&syntax.Initial{Target: syntax.TargetOf(name("2nd"))}),
		"lists no events":          fileOf(&syntax.On{}),
		"lists no members":         fileOf(&syntax.Group{Name: name("G")}),
		"names no state":           fileOf(&syntax.Initial{}),
		"a duration or a hook":     fileOf(&syntax.After{Event: name("E")}),
		`"Soon" is not a duration`: fileOf(&syntax.After{Duration: &syntax.Number{Text: "Soon"}, Event: name("E")}),
		"is not a Go type":         fileOf(event("int), Other(q int")),
		"in a rune literal":        fileOf(event("['(']int")),
		"at `event E(p 5)`":        fileOf(event("5")),
		"cannot stand directly in": fileOf(&syntax.StateHook{Hook: syntax.Call{Name: name("H")}}),
		"`initial S` takes no { }": fileOf(&syntax.Initial{Target: syntax.TargetOf(name("S")), Node: block()}),
	} {
		_, err := format.Tree(file)
		assert.ErrorContains(t, err, want)
	}
}

func TestOtherRuneLiteralsInATypeArePrinted(t *testing.T) {
	const source = "machine M {\n\tevent E(p ['a']int, q [',']int)\n}\n"
	file, found := syntax.Parse([]byte(source))
	require.Empty(t, found)
	printed, err := format.Tree(file)
	require.NoError(t, err)
	assert.Equal(t, source, string(printed))
}

// statechartRules uses one name in every part that a condition, a call or a target can have.
func statechartRules(text, reason string) []syntax.Stmt {
	n := name(text)
	call := syntax.Call{Name: n, Args: names(text)}
	conditions := []*syntax.Condition{{Not: true, In: &n}, {Guard: &call}, {Guard: &syntax.Call{Name: n}}}
	target := &syntax.Target{Reenter: true, Parts: []*syntax.TargetPart{{Deep: true, History: true, State: n, Else: &n}, {State: n}}}
	arc := syntax.Arc{If: conditions, Hook: &call, Targets: []*syntax.Target{target, syntax.TargetOf(n)}}
	return []syntax.Stmt{
		&syntax.Decline{Verb: syntax.Reject, Events: names(text, text), If: conditions, Reason: &syntax.Text{Value: reason}},
		&syntax.Decline{Verb: syntax.Defer, Events: names(text)},
		&syntax.On{Events: names(text), Arc: arc},
		&syntax.Always{Arc: arc},
		&syntax.Run{Hook: call, Event: n},
		&syntax.BeforeEach{Hook: call},
	}
}

func kindsOfNames(stmt syntax.Stmt) (kinds []syntax.NameKind) {
	for _, m := range syntax.AppendMentions(nil, stmt) {
		kinds = append(kinds, m.Kind)
	}
	return kinds
}

// FuzzTree holds that no text in a comment, string, name or type can add a statement or change another.
func FuzzTree(f *testing.F) {
	f.Add("*/ }\rstate X\x00\xff", "\"\n}\xff\\", "S", "struct{ N int `a:\"b\"` }")
	f.Add("", "", "S", "struct {\n\tA int // a\n\tB int\n} // c")
	f.Add("\n \nFirst.\r\n\tSecond. \n", "", "state", "func(a, b int)")
	for _, keyword := range []string{"not", "in", "do", "history", "deep", "else", "reenter", "run"} {
		f.Add("", strings.Repeat("long ", 30), keyword, "int")
	}
	f.Fuzz(func(t *testing.T, doc, stored, state, goType string) {
		built := fileOf(
			&syntax.Events{List: []*syntax.Event{{Name: name("E"), Doc: doc, Params: []*syntax.Param{{Name: name("p"), Type: &syntax.Type{Text: "int"}}}}}},
			&syntax.State{Node: syntax.Node{Doc: doc}, Name: name("S"), As: &syntax.Text{Value: stored}},
		)
		built.Machine.Block.Stmts = append(built.Machine.Block.Stmts, statechartRules("S", stored)...)
		requireSameShape := func(printed []byte) {
			parsed, found := syntax.Parse(printed)
			require.Empty(t, found)
			body := parsed.Machine.Body()
			require.Len(t, body, len(built.Machine.Body()))
			require.Equal(t, stored, body[2].(*syntax.Decline).Reason.Value)
			for i, stmt := range built.Machine.Body() {
				require.Equal(t, kindsOfNames(stmt), kindsOfNames(body[i]))
			}
			require.Len(t, body[0].(*syntax.Events).List, 1)
			require.Len(t, body[0].(*syntax.Events).List[0].Params, 1)
			require.Equal(t, stored, body[1].(*syntax.State).As.Value)
			formatted, _, _ := format.Source(printed)
			require.Equal(t, string(printed), string(formatted))
		}
		printed, err := format.Tree(built)
		require.NoError(t, err)
		requireSameShape(printed)

		// A name or a type may be refused.
		built.Machine.Body()[0].(*syntax.Events).List[0].Params[0].Type.Text = goType
		built.Machine.Body()[1].(*syntax.State).Name.Text = state
		copy(built.Machine.Body()[2:], statechartRules(state, stored))
		printed, err = format.Tree(built)
		if err == nil {
			requireSameShape(printed)
		}
	})
}
