package syntax_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fsmgen/fsmgen/dsl/format"
	"github.com/fsmgen/fsmgen/dsl/syntax"
)

// plainMachine uses only the statements of the first release. A and B stand for any two names.
const plainMachine = `import A "path"
machine A {
	initial A
	event A, B(A, B A), A as "a", B was "b", A
	group A = A, B
	on A, B do A(A, B) -> A | B | A
	state A as "a" {
		initial B
		enter A
		exit B
		after A fire B
		on A, B -> A
		on B, A do B
		on A do B { A -> B; B -> A }
		on A do B {
			A -> A
			B -> B
		}
		ignore A, B
		reject B, A
		final state B { ignore A, B }
	}
}`

// statechart has the statements that came later.
const statechart = `parallel machine A {
	internal event A, B
	before each A(B)
	parallel state A {
		initial deep history A else B + B
		run A(B) fire B
		before enter A
		on A, B if A, B do A -> A + B | reenter A | history A | B
		on A if not A, not B do B { A -> history B else A }
		always if in A, not in B do A -> A
		always if A(B), B -> B
		defer A, B if B, A
		reject A, B "why"
		reject A, B if A, B "why"
	}
}`

var (
	nameInTemplate = regexp.MustCompile(`\b[AB]\b`)
	// wrappings break lines wherever a statement can go on.
	wrappings = []*strings.Replacer{
		strings.NewReplacer(),
		strings.NewReplacer(", ", ",\n", "| ", "|\n", "+ ", "+\n", "-> ", "->\n", "(", "(\n"),
		strings.NewReplacer(" |", "\n|", " +", "\n+", " ->", "\n->", ")", "\n)", " {", "\n{"),
	}
)

// meaning lists each name of a file with the part that it plays. rename may change the names.
func meaning(file *syntax.File, rename func(string) string) (names []string) {
	for stmt := range syntax.Walk(file.Stmts()...) {
		for _, m := range syntax.AppendMentions(nil, stmt) {
			names = append(names, string(m.Kind)+" "+rename(m.Text))
		}
		names = append(names, ";")
	}
	return names
}

func TestNoWordIsReserved(t *testing.T) {
	for _, template := range []string{plainMachine, statechart} {
		original, found := syntax.Parse([]byte(template))
		require.Empty(t, found)
		for _, a := range allKeywords() {
			for _, b := range allKeywords() {
				rename := strings.NewReplacer("A", a, "B", b).Replace
				text := nameInTemplate.ReplaceAllStringFunc(template, rename)
				for _, wrapping := range wrappings {
					file, found := syntax.Parse([]byte(wrapping.Replace(text)))
					require.Empty(t, string(found.Text(a+" and "+b, file.Source)))
					require.Equal(t, meaning(original, rename), meaning(file, strings.Clone), "%s and %s", a, b)
				}
			}
		}
	}
}

func TestWrappingDoesNotChangeAStatechart(t *testing.T) {
	var printed []string
	for _, wrapping := range wrappings {
		file, found := syntax.Parse([]byte(wrapping.Replace(statechart)))
		require.Empty(t, found)
		text, err := format.Tree(file)
		require.NoError(t, err)
		printed = append(printed, string(text))
		assert.Equal(t, printed[0], string(text))
	}
}
