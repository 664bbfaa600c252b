package lsp

import (
	"strings"
	"testing"

	"github.com/sourcegraph/jsonrpc2"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const door = `machine Door {
	initial Shut
	/* 😀 */ event Push(force int), Pull, Smash, Éclat
	group Harm = Smash, Éclat
	on Harm -> Gone
	// Shut is *not* <b>open</b>.
	state Shut {
		on Push do Try { opened -> Open; stuck -> stay }
		/* 😀 é */ reject Pull
	}
	state Open {
		enter Creak
		on Pull -> Shut
		ignore Push
	}
	final state Gone { otherwise ignore }
}
`

func edited(old, changed string) string { return strings.Replace(door, old, changed, 1) }

func TestDiagnosticsFollowTypingAndPointAtTheRightColumn(t *testing.T) {
	for _, text := range []string{edited("reject Pull", "reject Pul‸"), "\uFEFF" + strings.ReplaceAll(edited("reject Pull", "reject Pul‸"), "\n", "\r\n")} {
		e := open(t, text)
		found := (<-e.published).Diagnostics
		require.Len(t, found, 1)
		assert.Equal(t, "Pul", e.at(found[0].Range))
		assert.Equal(t, "unknown-name", found[0].Code)
		assert.Contains(t, found[0].Message, "did you mean Pull")
		assert.Empty(t, e.apply(textEdit{textRange{e.cursor, e.cursor}, "l"}))

		found = e.apply(textEdit{textRange{e.cursor, e.cursor}, "l, Pul"})
		require.Len(t, found, 1)
		assert.Equal(t, "Pull", e.at(found[0].Related[0].Location.Range))
		e.tell("didClose", object{"textDocument": object{"uri": uri}})
		assert.Equal(t, publishedDiagnostics{URI: uri, Diagnostics: []diagnostic{}}, <-e.published)
	}
}

func TestCompletion(t *testing.T) {
	for text, want := range map[string]string{
		edited("ignore Push", "ignore ‸"):                               "Push Pull Smash Éclat Harm",
		edited("on Pull -> Shut", "on P‸"):                              "Pull Push Smash Éclat Harm",
		edited("on Pull -> Shut", "reject Smash, ‸"):                    "Pull Push Éclat Harm",
		edited("on Pull -> Shut", "‸"):                                  "on Pull on always ignore reject defer otherwise after run enter exit before state final parallel initial",
		edited("on Pull -> Shut", "on Pull -> ‸"):                       "Shut Open Gone stay reenter",
		edited("on Pull -> Shut", "on Pull do ‸"):                       "Try",
		edited("on Pull -> Shut", "exit ‸"):                             "Creak",
		edited("on Pull -> Shut", "after 1s fire ‸"):                    "Pull Smash Éclat",
		edited("ignore Push", "on Push do Try(‸)"):                      "force from event",
		edited("ignore Push", "on Push do Try {\n\t\t\t‸"):              "opened stuck",
		edited("stuck -> stay", "stuck -> ‸"):                           "Shut Open Gone stay reenter reject",
		edited("initial Shut", "initial ‸"):                             "Shut Open Gone",
		edited("is *not*", "on ‸"):                                      "",
		edited("/* 😀 é */ reject Pull\n\t}", "/* 😀 */ on ‸"):            "Pull Push Smash Éclat Harm",
		strings.Split(door, "\t\tignore Push")[0] + "\t\treject ‸":      "Push Pull Smash Éclat Harm",
		strings.Split(door, "\t\ton Pull -> Shut")[0] + "\t\ton Pull ‸": "if do ->",
		edited("ignore Push", "on Push do Try(force) -> ‸"):             "Shut Open Gone stay reenter",
		edited("ignore Push", "on Push do Try { opened -> Open; ‸}"):    "stuck",
		"‸": "machine parallel import",
	} {
		e := open(t, text)
		items := ask[[]completionItem](e, "completion", object{})
		assert.Equal(t, want, strings.Join(mapSlice(items, func(i completionItem) string { return i.Label }), " "), text)
		assert.IsIncreasing(t, mapSlice(items, func(i completionItem) string { return i.SortText }))
	}
	e := open(t, edited("reject Pull", "reject P‸"))
	assert.Empty(t, e.apply(ask[[]completionItem](e, "completion", object{})[0].TextEdit))
	assert.Equal(t, door, e.text)
}

func TestHover(t *testing.T) {
	says := func(text string) string { return ask[hover](open(t, text), "hover", object{}).Contents.Value }
	assert.Equal(t, "```fsm\n// Shut is *not* <b>open</b>.\nstate Shut {\n\ton Push do Try { opened -> Open; stuck -> stay }\n\treject Pull\n\ton Smash, Éclat -> Gone // from Door\n}\n```",
		says(edited("-> Shut", "-> Sh‸ut")))
	assert.Contains(t, says(edited("reject Pull", "reject ‸Pull")), "\nreject Pull // in Shut\non Pull -> Shut // in Open\nignore Pull // in Gone\n")
	assert.Contains(t, says(edited("ignore Push\n\t}", "on Push‸ ->")), "// undecided: Push // in Open")
	assert.Contains(t, says(edited("Try", "T‸ry")), "do Try(force int) // chooses opened or stuck")
	assert.Nil(t, ask[*hover](open(t, edited("state", "st‸ate")), "hover", object{}))
}

func TestDefinitionReferencesAndOutlineOutlastAMissingBrace(t *testing.T) {
	for _, brace := range []string{"\n\t}", ""} {
		e := open(t, edited("reject Pull\n\t}", "reject Pu‸ll"+brace))
		declared := ask[[]location](e, "definition", object{})[0].Range
		assert.Equal(t, "Pull", e.at(declared))
		assert.Equal(t, 2, declared.Start.Line)
		for include, want := range map[bool][]int{true: {2, 8, 11 + len(brace)/3}, false: {8, 11 + len(brace)/3}} {
			found := ask[[]location](e, "references", object{"context": object{"includeDeclaration": include}})
			assert.Equal(t, want, mapSlice(found, func(l location) int { return l.Range.Start.Line }))
		}
		outline := ask[[]documentSymbol](e, "documentSymbol", object{})[0].Children
		assert.Equal(t, []string{"Push", "Pull", "Smash", "Éclat", "Harm", "Shut", "Open", "Gone"}, mapSlice(outline, func(s documentSymbol) string { return e.at(s.SelectionRange) }))
	}
}

func TestRename(t *testing.T) {
	for _, old := range []string{"Pull", "Shut", "Éclat", "Harm", "Try", "opened", "Door"} {
		at := strings.LastIndex(door, old)
		e := open(t, door[:at]+"‸"+door[at:])
		assert.Equal(t, old, e.at(ask[textRange](e, "prepareRename", object{})))
		assert.Empty(t, e.apply(ask[workspaceEdit](e, "rename", object{"newName": "Übrig"}).Changes[uri]...))
		assert.Equal(t, strings.Replace(strings.ReplaceAll(door, old, "Übrig"), "// Übrig", "// Shut", 1), e.text)
		if isStored := old == "Pull" || old == "Shut" || old == "Éclat"; assert.Equal(t, isStored, len(e.shown) == 1, old) && isStored {
			assert.Contains(t, (<-e.shown).Message, `was "`+old+`"`)
		}
	}
	for name, why := range map[string]string{"Open": "is taken", "two words": "is not a name", "stay": "stay", "open": "StateOpen"} {
		_, err := try[workspaceEdit](open(t, edited("state Shut", "state ‸Shut")), "rename", object{"newName": name})
		assert.ErrorContains(t, err, why)
	}
	_, err := try[workspaceEdit](open(t, edited("-> Shut", "-> ‸Shut Shut")), "rename", object{"newName": "Closed"})
	assert.ErrorContains(t, err, "fix line 13 first")
}

func TestQuickFixAndFormatting(t *testing.T) {
	e := open(t, strings.ReplaceAll(edited("Éclat\n", "Éclat,Paint\n"), "\n", "\r\n"))
	missing := (<-e.published).Diagnostics
	actions := ask[[]codeAction](e, "codeAction", object{"range": missing[1].Range})
	assert.Equal(t, []string{"Reject Paint in Open", "Ignore Paint in Open", "Reject the undecided events in all 2 states"}, mapSlice(actions, func(a codeAction) string { return a.Title }))
	assert.Equal(t, []string{"unused-event"}, mapSlice(e.apply(actions[2].Edit.Changes[uri]...), func(d diagnostic) string { return d.Code }))
	assert.Contains(t, e.text, "\t\tignore Push\r\n\t\treject Paint\r\n\t}")

	e.apply(ask[[]textEdit](e, "formatting", object{})...)
	assert.Contains(t, e.text, "Éclat, Paint\r\n")
	assert.Empty(t, ask[[]textEdit](e, "formatting", object{}))
	assert.Empty(t, ask[[]textEdit](open(t, "machine   Door {"), "formatting", object{}))
}

func TestChangesFollowEachOther(t *testing.T) {
	between := func(line, character, endLine, endCharacter int, text string) contentChange {
		return contentChange{&textRange{position{line, character}, position{endLine, endCharacter}}, text}
	}
	assert.Equal(t, "😀x\ny c!\r\nd?", applyChanges("old", []contentChange{
		{Text: "😀a\r\nb c\r\nd"}, between(0, 2, 1, 1, "x\ny"), between(1, 99, 1, 99, "!"), between(9, 0, 9, 0, "?"),
	}))
}

func TestLifeCycleAndStrayRequests(t *testing.T) {
	code := func(e *editor, method string) int64 {
		var refused *jsonrpc2.Error
		require.ErrorAs(t, e.conn.Call(t.Context(), method, object{"textDocument": object{"uri": uri}}, nil), &refused)
		return refused.Code
	}
	e := connect(t)
	assert.EqualValues(t, codeNotInitialized, code(e, "textDocument/hover"))
	require.NoError(t, e.conn.Notify(t.Context(), "exit", nil))
	assert.False(t, <-e.orderly)

	e = open(t, door)
	assert.EqualValues(t, jsonrpc2.CodeMethodNotFound, code(e, "textDocument/foldingRange"))
	assert.EqualValues(t, jsonrpc2.CodeMethodNotFound, code(e, "workspace/symbol"))
	for _, e.cursor = range []position{{99, 0}, {0, 999}, {-1, -1}} {
		assert.Nil(t, ask[*hover](e, "hover", object{}))
	}
	require.NoError(t, e.conn.Call(t.Context(), "shutdown", nil, nil))
	assert.EqualValues(t, jsonrpc2.CodeInvalidRequest, code(e, "textDocument/hover"))
	require.NoError(t, e.conn.Notify(t.Context(), "exit", nil))
	assert.True(t, <-e.orderly)
}
