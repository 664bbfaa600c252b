package syntax_test

import (
	"encoding/json"
	"fmt"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fsmgen/fsmgen/dsl"
	"github.com/fsmgen/fsmgen/dsl/format"
	"github.com/fsmgen/fsmgen/dsl/syntax"
)

// These tests go through the table of statements, and say what a new entry still lacks.

// surroundings has a file for each place, with %s where the statement goes.
var surroundings = map[syntax.Place]string{
	syntax.InFile:     "%s\nmachine M {}",
	syntax.InMachine:  "machine M {\n%s\n}",
	syntax.InState:    "machine M { state S {\n%s\n} }",
	syntax.InOutcomes: "machine M { on A do H {\n%s\n} }",
}

// eachExample parses each example of each entry, in each place where it may stand.
func eachExample(t *testing.T, visit func(t *testing.T, example string, file *syntax.File, stmt syntax.Stmt)) {
	for _, entry := range syntax.Entries() {
		t.Run(entry.Node.Name(), func(t *testing.T) {
			for place, around := range surroundings {
				if entry.StandsIn&place == 0 {
					continue
				}
				if entry.Node == reflect.TypeFor[syntax.Machine]() {
					around = "%s"
				}
				for _, example := range entry.Examples {
					file, found := syntax.Parse(fmt.Appendf(nil, around, example))
					require.Empty(t, string(found.Text("example", file.Source)), "the example does not parse: compare the entry's keywords with its `parser` tags")
					stmt := statementAt(file, strings.Index(around, "%s"))
					require.NotNil(t, stmt, "the tree lacks `%s`: a statement outside the machine needs a field in File, and a case in parseFile", example)
					require.Equal(t, entry.Node, reflect.TypeOf(stmt).Elem(), "another entry has taken `%s`", example)
					visit(t, example, file, stmt)
				}
			}
		})
	}
}

func statementAt(file *syntax.File, offset int) syntax.Stmt {
	for stmt := range syntax.Walk(file.Stmts()...) {
		if stmt.Info().Span.Start.Offset == offset {
			return stmt
		}
	}
	return nil
}

// wordsOf returns each word of an entry's keywords and clauses, without the symbols.
func wordsOf(entry syntax.Entry) []string {
	words := strings.Fields(strings.Join(slices.Concat(entry.Keywords, entry.Clauses), " "))
	return slices.DeleteFunc(words, func(word string) bool { return !unicode.IsLetter(rune(word[0])) })
}

var wordInGrammar = regexp.MustCompile(`'([a-z]+)'`)

// grammarWords returns the words that the `parser` tags of a node type spell out.
func grammarWords(node reflect.Type) (words []string) {
	for node.Kind() == reflect.Pointer || node.Kind() == reflect.Slice {
		node = node.Elem()
	}
	if node.Kind() != reflect.Struct {
		return nil
	}
	for i := range node.NumField() {
		field := node.Field(i)
		tag := field.Tag.Get("parser")
		for _, match := range wordInGrammar.FindAllStringSubmatch(tag, -1) {
			words = append(words, match[1])
		}
		if tag != "" {
			words = append(words, grammarWords(field.Type)...)
		}
	}
	return words
}

func TestEachEntryAgreesWithItsGrammar(t *testing.T) {
	for _, entry := range syntax.Entries() {
		name := entry.Node.Name()
		assert.NotZero(t, entry.StandsIn, "the entry of %s needs standsIn", name)
		assert.NotEmpty(t, entry.Examples, "the entry of %s needs examples", name)
		for field, text := range entry.Messages {
			assert.NotEmpty(t, text, "the entry of %s needs %s", name, field)
		}
		assert.Subset(t, wordsOf(entry), grammarWords(entry.Node), "the `parser` tags of %s have a word that is not among its entry's keywords and clauses", name)
		for _, keyword := range entry.Keywords {
			starts := func(example string) bool { return strings.HasPrefix(example+" ", keyword+" ") }
			assert.True(t, slices.ContainsFunc(entry.Examples, starts), "the entry of %s needs an example that starts with `%s`", name, keyword)
		}
		for _, clause := range entry.Clauses {
			assert.Contains(t, strings.Fields(strings.Join(entry.Examples, " ")), clause, "the entry of %s needs an example with `%s`", name, clause)
		}
	}
}

// panicOf returns what f panics with, or nil. It lets a test show the message without a stack.
func panicOf(f func()) (value any) {
	defer func() { value = recover() }()
	f()
	return nil
}

func TestEachStatementIsChecked(t *testing.T) {
	eachExample(t, func(t *testing.T, _ string, file *syntax.File, _ syntax.Stmt) {
		require.Nil(t, panicOf(func() { dsl.Compile([]byte(file.Source), dsl.Options{}) }))
	})
}

func TestEachStatementIsPrinted(t *testing.T) {
	eachExample(t, func(t *testing.T, example string, file *syntax.File, _ syntax.Stmt) {
		printed, err := format.Tree(file)
		require.NoError(t, err)
		require.Equal(t, strings.Fields(file.Source), strings.Fields(string(printed)),
			"`%s` is printed as something else: see head in dsl/format/print.go", example)
	})
}

func TestEachNameSaysWhatItStandsFor(t *testing.T) {
	kinds := []syntax.NameKind{
		syntax.MachineName, syntax.PackageName, syntax.StateName, syntax.EventName,
		syntax.GroupName, syntax.ParameterName, syntax.HookName, syntax.OutcomeName,
	}
	eachExample(t, func(t *testing.T, _ string, file *syntax.File, stmt syntax.Stmt) {
		var mentions []syntax.Mention
		require.Nil(t, panicOf(func() { mentions = syntax.AppendMentions(nil, stmt) }))
		for _, m := range mentions {
			require.Contains(t, kinds, m.Kind, "the tag for %s is no NameKind", m.Text)
			require.Equal(t, m.Text, file.Source[m.Span.Start.Offset:m.Span.End.Offset])
		}
	})
}

func TestEditorsHighlightEachKeyword(t *testing.T) {
	const vimPath, codePath = "editors/neovim/syntax/fsm.vim", "editors/vscode/fsm.tmLanguage.json"
	vim, err := os.ReadFile("../../" + vimPath)
	require.NoError(t, err)
	code, err := os.ReadFile("../../" + codePath)
	require.NoError(t, err)
	var textMate struct{ Patterns []struct{ Match string } }
	require.NoError(t, json.Unmarshal(code, &textMate))

	highlighted := map[string][]string{}
	for line := range strings.Lines(string(vim)) {
		if words, ok := strings.CutPrefix(line, "syntax keyword fsmKeyword "); ok {
			highlighted[vimPath] = append(highlighted[vimPath], strings.Fields(words)...)
		}
	}
	// An escape such as \b or \s is taken whole, so that its letter does not join the next word.
	escapeOrWord := regexp.MustCompile(`\\.|[a-z]+`)
	for _, pattern := range textMate.Patterns {
		highlighted[codePath] = append(highlighted[codePath], escapeOrWord.FindAllString(pattern.Match, -1)...)
	}

	keywords := slices.Clone(syntax.TargetKeywords)
	for _, entry := range syntax.Entries() {
		keywords = append(keywords, wordsOf(entry)...)
	}
	for _, path := range []string{vimPath, codePath} {
		for _, keyword := range keywords {
			assert.True(t, slices.Contains(highlighted[path], keyword), "%s lacks the keyword `%s`", path, keyword)
		}
	}
}

func TestCompletionOffersTheKeywordsThatCanStandThere(t *testing.T) {
	assert.Equal(t, strings.Fields("state final event group initial on ignore reject after"), syntax.Complete(nil, syntax.InMachine).Keywords)
	assert.Equal(t, []string{"state"}, syntax.Complete([]string{"final"}, syntax.InMachine).Keywords)
	assert.Equal(t, []string{"ignore", "reject"}, syntax.Complete([]string{"otherwise"}, syntax.InState).Keywords)
}
