package assist_test

import (
	"os"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"

	"github.com/fsmgen/fsmgen/dsl"
	"github.com/fsmgen/fsmgen/dsl/assist"
	"github.com/fsmgen/fsmgen/dsl/format"
	"github.com/fsmgen/fsmgen/dsl/syntax"
)

// askAll holds that every answer points into the text.
func askAll(t *testing.T, text string, offset int) {
	d := assist.Open([]byte(text), dsl.Options{})
	if offset = min(offset, len(d.Source)); offset < len(d.Source) && !utf8.RuneStart(d.Source[offset]) {
		return
	}
	_, start := d.Complete(offset)
	require.LessOrEqual(t, start, offset)
	spans := d.References(offset, true)
	if lines, name := d.Hover(offset); lines != nil {
		require.Contains(t, spans, name)
	}
	if declaration, found := d.Definition(offset); found {
		require.Contains(t, spans, declaration)
	}
	for _, h := range d.Outline() {
		require.LessOrEqual(t, h.Span.End.Offset, len(d.Source))
	}
	if edits, _, err := d.Rename(offset, "Renamed"); err == nil && edits != nil {
		require.Len(t, edits, len(spans))
	}
	for _, fix := range d.Fixes(1, 20) {
		fixed, err := syntax.Apply([]byte(d.Source), fix.Edits)
		require.NoError(t, err)
		require.NotEqual(t, strings.Fields(d.Source), strings.Fields(string(fixed)))
		if _, before := syntax.Parse([]byte(d.Source)); len(before) == 0 {
			_, after := syntax.Parse(fixed)
			require.Empty(t, after, "%s", fixed)
		}
	}
}

// unfixed has each kind of finding that has a quick fix.
const unfixed = `parallel machine M {
	event A, B, C
	state R { initial S; exit X; on B -> R; state S { enter E; on A if G do H -> S /* own */ |
		history R | stay } }
	parallel state P { state Q { after 1s fire A; always if G do I -> Q | reenter }; state T }
}`

func samples(t testing.TB) (texts []string) {
	for _, path := range []string{"../../examples/order/order.fsm", "../../tests/integration/ticket/ticket.fsm", "../testdata/statechart.fsm"} {
		content, err := os.ReadFile(path)
		require.NoError(t, err)
		texts = append(texts, string(content))
	}
	return append(texts, unfixed, "machine M {\n\tevent A(s struct{ N int }, i interface{ F() }) as \"a\"\n\tstate S { on A do H(i, s) -> S | T }\n}")
}

func TestEveryHalfTypedFileGetsAnswers(t *testing.T) {
	for _, text := range samples(t) {
		for at := range text {
			askAll(t, text[:at], at)
			askAll(t, text[:at]+text[at+max(0, strings.IndexByte(text[at:], '\n')):], at)
		}
	}
}

func FuzzEditing(f *testing.F) {
	for _, text := range samples(f) {
		f.Add(text, uint16(300))
		f.Add(text, uint16(strings.LastIndex(text, "(")+1))
	}
	f.Fuzz(func(t *testing.T, text string, offset uint16) {
		askAll(t, text, int(offset))
		if once, _, found := format.Source([]byte(text)); !found.HasErrors() {
			twice, _, _ := format.Source(once)
			require.Equal(t, string(once), string(twice))
		}
	})
}
