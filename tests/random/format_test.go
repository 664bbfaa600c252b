package random

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/fsmgen/fsmgen/dsl"
	"github.com/fsmgen/fsmgen/dsl/diag"
	"github.com/fsmgen/fsmgen/dsl/format"
	"github.com/fsmgen/fsmgen/dsl/syntax"
	"github.com/fsmgen/fsmgen/gen/diff"
	"github.com/fsmgen/fsmgen/gen/table"
)

// scramble writes the same tokens with other blanks, line breaks and semicolons, and so many per cent of comments.
func scramble(d *drawer, text string, comments int) string {
	var out strings.Builder
	var before syntax.Token
	for t := range syntax.Tokens(text) {
		if t.IsComment {
			continue
		}
		mustEnd := t.Span.Start.Line > before.Span.End.Line && before.Text != "" && before.Text != "{" && t.Text != "}" && !syntax.Continues(before.Text, t.Text)
		mayBreak := before.Text == "{" || t.Text == "}" || t.Text == "{" || syntax.Continues(before.Text, t.Text)
		out.WriteString(pick(d, []string{" ", "  ", "\t"}))
		if d.chance(comments / 2) {
			fmt.Fprintf(&out, "/* %d */", out.Len())
		}
		switch {
		case mustEnd && d.chance(30):
			out.WriteString(pick(d, []string{";", ";;"}))
		case mustEnd || mayBreak && d.chance(30):
			if d.chance(comments) {
				fmt.Fprintf(&out, pick(d, []string{"// %d  ", "\n//%d", "\n\n/* %d\n */", "\n// %d\n"}), out.Len())
			}
			out.WriteString(pick(d, []string{"\n", "\r\n  "}))
		}
		// A type is written without gaps.
		joined := t.Span.Start == before.Span.End && strings.ContainsAny(before.Text+t.Text, ".[]")
		if joined {
			text := strings.TrimRight(out.String(), " \t")
			out.Reset()
			out.WriteString(text)
		}
		out.WriteString(t.Text)
		before = t
	}
	return out.String()
}

// withLongNames makes lists that have to be wrapped.
func withLongNames(d *drawer, s *spec) *spec {
	for _, e := range s.events {
		e.name += strings.Repeat("é", d.between(0, 1)*d.between(0, 60))
	}
	return s
}

func formatted(t require.TestingT, text string) string {
	out, file, found := format.Source([]byte(text))
	require.Empty(t, string(found.Text("m.fsm", file.Source)), text)
	return string(out)
}

// words is the tokens and comments in order.
func words(text string) (list []string) {
	for t := range syntax.Tokens(strings.ReplaceAll(text, "\r", "")) {
		if t.Text != ";" {
			list = append(list, strings.TrimSpace(t.Text))
		}
	}
	return list
}

func docs(r *dsl.Result) (list []string) {
	for stmt := range syntax.Walk(r.Syntax.Machine) {
		list = append(list, fmt.Sprintf("%T %s", stmt, stmt.Info().Doc))
		if isEvents(stmt) {
			for _, e := range stmt.(*syntax.Events).List {
				list = append(list, e.Doc)
			}
		}
	}
	return list
}

func isEvents(stmt syntax.Stmt) bool {
	_, ok := stmt.(*syntax.Events)
	return ok
}

func TestFormatIsStableAndKeepsMeaningAndComments(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		d := &drawer{t: t}
		messy := scramble(d, withLongNames(d, machines.Draw(t, "machine")).String(), pick(d, []int{4, 30}))
		tidy := formatted(t, messy)
		require.Equal(t, tidy, formatted(t, tidy), messy)
		require.Equal(t, words(messy), words(tidy))
		before := dsl.Compile([]byte(messy), dsl.Options{})
		after := dsl.Compile([]byte(tidy), dsl.Options{})
		require.Equal(t, docs(before), docs(after), "%s\n%s", messy, tidy)
		require.Len(t, after.Findings, len(before.Findings))
		if before.Machine != nil {
			require.Empty(t, diff.Compare(before.Machine, after.Machine))
			require.Equal(t, table.Text(before.Machine), table.Text(after.Machine))
		}
	})
}

func TestFormatGivesOneLayoutHoweverTheFileWasTyped(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		d := &drawer{t: t}
		// A type with a line break in it is kept as written.
		text := strings.ReplaceAll(withLongNames(d, machines.Draw(t, "machine")).String(), multiline, "any")
		tidy := formatted(t, scramble(d, text, 0))
		require.Equal(t, tidy, formatted(t, scramble(d, text, 0)))
		for line := range strings.Lines(tidy) {
			wide := len([]rune(strings.ReplaceAll(line, "\t", "    "))) > 121
			if wide {
				require.NotContains(t, line, ", ", "a list is not wrapped")
			}
		}
	})
}

func TestFixAddsOnlyTheRejectsAndKeepsALayoutCanonical(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		d := &drawer{t: t}
		s := machines.Draw(t, "machine")
		for i := range d.between(1, 4) {
			s.events = append(s.events, &event{name: fmt.Sprint("Added", i, strings.Repeat("x", d.between(0, 50)))})
		}
		text := scramble(d, s.String(), pick(d, []int{0, 10}))
		canonical := d.chance(50)
		if canonical {
			text = formatted(t, text)
		}
		before := dsl.Compile([]byte(text), dsl.Options{})
		missing := slices.DeleteFunc(before.Findings, func(found *diag.Diagnostic) bool { return found.Code != diag.MissingPair })
		content, err := syntax.Apply([]byte(text), format.NewFixer(before.Syntax).MendAll(missing))
		require.NoError(t, err)
		after := dsl.Compile(content, dsl.Options{})
		for _, found := range after.Findings {
			require.True(t, found.Severity == diag.Warning || found.Code == diag.GoNameClash, "%s\n%s", found.Message, content)
		}
		strip := func(text string) []string {
			return slices.DeleteFunc(words(text), func(word string) bool {
				return strings.HasPrefix(word, "Added") || slices.Contains([]string{"reject", ",", "{", "}"}, word)
			})
		}
		require.Equal(t, strip(text), strip(string(content)))
		if canonical && len(before.Syntax.Comments) == 0 {
			require.Equal(t, formatted(t, string(content)), string(content))
		}
	})
}

func TestFixWritesStayForASelfTarget(t *testing.T) {
	fixed := 0
	rapid.Check(t, func(t *rapid.T) {
		d := &drawer{t: t}
		s := machines.Draw(t, "machine")
		want := dsl.Compile([]byte(s.String()), dsl.Options{})
		if want.Machine == nil {
			t.Skip("Go names clash")
		}
		for _, leaf := range s.leaves() {
			for _, r := range leaf.rules {
				for i := range r.targets {
					if r.targets[i].keyword == "stay" && leaf.calls[onEnter] != nil {
						r.targets[i] = target{places: []place{{state: leaf}}}
					}
				}
			}
		}
		text := []byte(scramble(d, s.String(), pick(d, []int{0, 10})))
		before := dsl.Compile(text, dsl.Options{})
		found := slices.DeleteFunc(before.Findings, func(found *diag.Diagnostic) bool { return found.Code != diag.SelfTarget })
		fixed += len(found)
		content, err := syntax.Apply(text, format.NewFixer(before.Syntax).MendAll(found))
		require.NoError(t, err)
		after := dsl.Compile(content, dsl.Options{})
		require.NotNil(t, after.Machine, "%s", content)
		require.Empty(t, diff.Compare(want.Machine, after.Machine))
	})
	require.Positive(t, fixed)
}
