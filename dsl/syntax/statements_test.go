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
	syntax.InMachine:  "machine M {\n%s\nevent A, B }",
	syntax.InState:    "machine M { state S {\n%s\n}\nevent A, B }",
	syntax.InOutcomes: "machine M { on A do H {\n%s\n}\nevent A, B }",
}

// example is one of an entry's examples, parsed inside a file.
type example struct {
	entry syntax.Entry
	text  string
	file  *syntax.File
	stmt  syntax.Stmt
}

// eachExample parses each example of each entry, in each place where it may stand.
func eachExample(t *testing.T, visit func(*testing.T, example)) {
	for _, entry := range syntax.Entries() {
		t.Run(entry.Node.Name(), func(t *testing.T) {
			for place, around := range surroundings {
				if entry.StandsIn&place == 0 {
					continue
				}
				if entry.Node == reflect.TypeFor[syntax.Machine]() {
					around = "%s"
				}
				for _, text := range entry.Examples {
					file, found := syntax.Parse(fmt.Appendf(nil, around, text))
					require.Empty(t, string(found.Text("example", file.Source)), "the example does not parse: compare the entry's keywords with its `parser` tags")
					stmt := statementAt(file, strings.Index(around, "%s"))
					require.NotNil(t, stmt, "the tree lacks `%s`: a statement outside the machine needs a field in File, and a case in parseFile", text)
					require.Equal(t, entry.Node, reflect.TypeOf(stmt).Elem(), "another entry has taken `%s`", text)
					visit(t, example{entry, text, file, stmt})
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

// allKeywords returns each word that has a meaning somewhere in the language.
func allKeywords() []string {
	keywords := slices.Clone(syntax.PartKeywords)
	for _, entry := range syntax.Entries() {
		keywords = append(keywords, wordsOf(entry)...)
	}
	slices.Sort(keywords)
	return slices.Compact(keywords)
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
	eachExample(t, func(t *testing.T, e example) {
		require.Nil(t, panicOf(func() { dsl.Compile([]byte(e.file.Source), dsl.Options{}) }))
	})
}

// The keywords of one entry share a case in the checker, so that case alone does not show that each is heeded.
func TestEachKeywordOfAStatementHasItsOwnMeaning(t *testing.T) {
	eachExample(t, func(t *testing.T, e example) {
		own := ""
		for _, keyword := range e.entry.Keywords {
			if strings.HasPrefix(e.text, keyword) && len(keyword) > len(own) {
				own = keyword
			}
		}
		start := e.stmt.Info().Span.Start.Offset
		compileWith := func(keyword string) (r *dsl.Result) {
			// The padding keeps all positions the same.
			text := fmt.Sprintf("%s%-40s%s", e.file.Source[:start], keyword, e.file.Source[start+len(own):])
			require.Nil(t, panicOf(func() { r = dsl.Compile([]byte(text), dsl.Options{}) }))
			return r
		}
		for _, other := range e.entry.Keywords {
			if other == own {
				continue
			}
			a, b := compileWith(own), compileWith(other)
			same := reflect.DeepEqual(a.Draft, b.Draft) && reflect.DeepEqual(a.Findings, b.Findings)
			assert.False(t, same, "`%s` and `%s` give the same machine: check the difference in dsl/internal/resolve", own, other)
		}
	})
}

func TestEachStatementIsPrinted(t *testing.T) {
	eachExample(t, func(t *testing.T, e example) {
		printed, err := format.Tree(e.file)
		require.NoError(t, err)
		require.Equal(t, strings.Fields(e.file.Source), strings.Fields(string(printed)),
			"`%s` is printed as something else: see head in dsl/format/print.go", e.text)
	})
}

// No word is reserved, so a new keyword must not break a machine that has it as a name.
// The risk is greatest where a wrapped list puts that name at the start of a line.
func TestAnyKeywordCanBeANameInAnyStatement(t *testing.T) {
	wrapLists := strings.NewReplacer(", ", ",\n", "| ", "|\n", "+ ", "+\n", "-> ", "->\n")
	eachExample(t, func(t *testing.T, e example) {
		for _, keyword := range allKeywords() {
			renamed := e.file.Source
			for _, m := range slices.Backward(syntax.AppendMentions(nil, e.stmt)) {
				renamed = renamed[:m.Span.Start.Offset] + keyword + renamed[m.Span.End.Offset:]
			}
			wrapped := wrapLists.Replace(renamed)
			file, found := syntax.Parse([]byte(wrapped))
			require.Empty(t, string(found.Text("example", file.Source)), "a clause that can follow a list of names needs followsList")
			printed, err := format.Tree(file)
			require.NoError(t, err)
			require.Equal(t, strings.Fields(renamed), strings.Fields(string(printed)))
		}
	})
}

func TestEachNameSaysWhatItStandsFor(t *testing.T) {
	kinds := []syntax.NameKind{
		syntax.MachineName, syntax.PackageName, syntax.StateName, syntax.EventName,
		syntax.GroupName, syntax.ParameterName, syntax.HookName, syntax.OutcomeName,
	}
	eachExample(t, func(t *testing.T, e example) {
		var mentions []syntax.Mention
		require.Nil(t, panicOf(func() { mentions = syntax.AppendMentions(nil, e.stmt) }))
		for _, m := range mentions {
			require.Contains(t, kinds, m.Kind, "the tag for %s is no NameKind", m.Text)
			require.Equal(t, m.Text, e.file.Source[m.Span.Start.Offset:m.Span.End.Offset])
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

	for _, path := range []string{vimPath, codePath} {
		for _, keyword := range allKeywords() {
			assert.True(t, slices.Contains(highlighted[path], keyword), "%s lacks the keyword `%s`", path, keyword)
		}
	}
}

func TestTheManualShowsEachKeyword(t *testing.T) {
	const path = "docs/language.md"
	page, err := os.ReadFile("../../" + path)
	require.NoError(t, err)
	// Most keywords are everyday words too, so only those in a sample or between backticks count.
	var shown []string
	for _, code := range regexp.MustCompile("```fsm[^`]+```|`[^`\n]+`").FindAllString(string(page), -1) {
		shown = append(shown, strings.Fields(strings.Trim(code, "`"))...)
	}
	for _, keyword := range allKeywords() {
		assert.True(t, slices.Contains(shown, keyword), "%s does not describe `%s`", path, keyword)
	}
}

func TestCompletionOffersTheKeywordsThatCanStandThere(t *testing.T) {
	inMachine := syntax.Complete(nil, syntax.InMachine).Keywords
	assert.Subset(t, inMachine, []string{"state", "final", "event", "on"})
	assert.NotContains(t, inMachine, "otherwise")
	assert.NotContains(t, inMachine, "import")
	assert.Equal(t, []string{"state"}, syntax.Complete([]string{"final"}, syntax.InMachine).Keywords)
	assert.Equal(t, []string{"ignore", "reject"}, syntax.Complete([]string{"otherwise"}, syntax.InState).Keywords)
}

func TestStatementsCanShareAFirstWord(t *testing.T) {
	syntax.DefineRegion(t)
	file, found := syntax.Parse([]byte("machine M { state S { final region R; final state F } }"))
	require.Empty(t, found)
	body := file.Machine.Body()[0].Info().Body()
	assert.IsType(t, &syntax.Region{}, body[0])
	assert.IsType(t, &syntax.State{}, body[1])

	for text, want := range map[string]string{
		"machine M { state S { final X } }":      "expected `state` or `region` after `final`, found `X`",
		"machine M { final X }":                  "expected `state` after `final`, found `X`",
		"machine M { state S { final region } }": "expected a region name after `region`, found }",
		"machine M { final region R }":           "`final region` cannot stand directly in the machine",
	} {
		_, found := syntax.Parse([]byte(text))
		require.Len(t, found, 1, text)
		assert.Equal(t, want, found[0].Message)
	}
	assert.Equal(t, []string{"state", "region"}, syntax.Complete([]string{"final"}, syntax.InState).Keywords)
	assert.Equal(t, []string{"state"}, syntax.Complete([]string{"final"}, syntax.InMachine).Keywords)
}
