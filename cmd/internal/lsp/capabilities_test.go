package lsp

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAClientWithNoCapabilitiesGetsOnlyTheBasics(t *testing.T) {
	e := openWith(t, `{}`, edited("ignore Push", "on Pu‸ll -> Shut"))
	assert.Equal(t, true, e.offered["renameProvider"])
	assert.Equal(t, false, e.offered["codeActionProvider"])

	found := (<-e.published).Diagnostics
	require.Equal(t, []string{"missing-pair", "duplicate-pair"}, mapSlice(found, func(d diagnostic) string { return d.Code }))
	assert.Empty(t, found[1].Related)
	assert.JSONEq(t, `[]`, string(ask[json.RawMessage](e, "codeAction", object{"range": found[0].Range})))

	contents := ask[hover](e, "hover", object{}).Contents
	assert.Equal(t, "plaintext", contents.Kind)
	assert.NotContains(t, contents.Value, "```")

	items := ask[[]completionItem](e, "completion", object{})
	require.NotEmpty(t, items)
	for _, item := range items {
		assert.LessOrEqual(t, item.Kind, 18, item.Label)
	}

	symbols := ask[[]symbolInformation](e, "documentSymbol", object{})
	require.Len(t, symbols, 9)
	assert.Equal(t, "Door", symbols[8].Container)
	assert.Equal(t, "final state Gone { otherwise ignore }", e.at(symbols[8].Location.Range))
	for _, symbol := range symbols {
		assert.Equal(t, uri, symbol.Location.URI)
		assert.LessOrEqual(t, symbol.Kind, 18, symbol.Name)
	}
}

func TestACapableClientGetsWhatItDeclares(t *testing.T) {
	e := open(t, door)
	assert.Equal(t, object{"prepareProvider": true}, e.offered["renameProvider"])
	assert.Equal(t, object{"codeActionKinds": []any{"quickfix"}}, e.offered["codeActionProvider"])
	assert.Equal(t, 24, ask[[]documentSymbol](e, "documentSymbol", object{})[0].Children[0].Kind)
}

func TestHoverIsInTheFormatThatTheClientPrefers(t *testing.T) {
	for formats, want := range map[string]string{
		`["plaintext"]`:             "plaintext",
		`["plaintext", "markdown"]`: "plaintext",
		`["html", "markdown"]`:      "markdown",
	} {
		e := openWith(t, `{"textDocument": {"hover": {"contentFormat": `+formats+`}}}`, edited("state Shut", "state ‸Shut"))
		assert.Equal(t, want, ask[hover](e, "hover", object{}).Contents.Kind, formats)
	}
}
