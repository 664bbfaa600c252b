package format

import (
	"go/ast"
	"go/parser"
	"go/printer"
	"go/token"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/fsmgen/fsmgen/dsl/diag"
	"github.com/fsmgen/fsmgen/dsl/internal/limit"
	"github.com/fsmgen/fsmgen/dsl/syntax"
)

// item is a token or a whole parameter type, and the gap before it.
type item struct {
	text string
	// line and lastLine are where it starts and ends in the input.
	line, lastLine int32
	role           role
	gap            gap
	// depth counts the blocks around it, and parens the parentheses.
	depth, parens int8
	// inHead is set in a statement that has a block.
	inHead bool
	// pinned says that its line holds a comment, and so is neither broken nor joined to another.
	pinned bool
}

// role is the part that an item plays in the structure of the file.
type role uint8

const (
	// rest is any part of a statement but its start.
	rest role = iota
	start
	// opening and closing are the braces of a block.
	opening
	closing
	comment
)

// gap is what separates an item from the one before it.
type gap uint8

const (
	// loose is on the same line, unless a list has to be wrapped there.
	loose gap = iota
	// tight is on the same line in any case.
	tight
	newLine
	blankLine
)

func (it *item) width() int { return utf8.RuneCountInString(it.text) }

// endsListItem reports whether a long line may be wrapped after the item.
func (it *item) endsListItem() bool { return it.text == "," || it.text == "|" || it.text == "+" }

// mark is a place where the tree has something to say about the text.
type mark struct {
	offset int
	role   role
	inHead bool
	// typeEnd is set where a parameter's type starts.
	typeEnd diag.Pos
}

// marksOf returns the marks in the order of the file.
func marksOf(file *syntax.File) (marks []mark) {
	for stmt := range syntax.Walk(file.Stmts()...) {
		node := stmt.Info()
		marks = append(marks, mark{offset: node.Span.Start.Offset, role: start, inHead: node.Block != nil})
		if node.Block != nil {
			marks = append(marks, mark{offset: node.Block.Open.Start.Offset, role: opening}, mark{offset: node.Block.Close.Start.Offset, role: closing})
		}
		if events, ok := stmt.(*syntax.Events); ok {
			marks = appendTypeMarks(marks, events)
		}
	}
	slices.SortFunc(marks, func(a, b mark) int { return a.offset - b.offset })
	return marks
}

func appendTypeMarks(marks []mark, events *syntax.Events) []mark {
	for _, e := range events.List {
		for _, p := range e.Params {
			if p.Type != nil {
				marks = append(marks, mark{offset: p.Type.Span.Start.Offset, typeEnd: p.Type.Span.End})
			}
		}
	}
	return marks
}

// newItems returns the items of a file that has no syntax errors. Their gaps are not chosen yet.
func newItems(file *syntax.File) []item {
	marks := marksOf(file)
	items := make([]item, 0, len(file.Source)/5)
	var depth, parens int8
	inHead := false
	// The tokens before typeEnd are part of a type that is already an item.
	typeEnd := 0
	for t := range syntax.Tokens(file.Source) {
		at := t.Span.Start
		if at.Offset < typeEnd || t.Text == ";" {
			continue
		}
		var m mark
		if len(marks) > 0 && marks[0].offset == at.Offset {
			m = marks[0]
			marks = marks[1:]
		}
		it := item{text: t.Text, line: int32(at.Line), lastLine: int32(t.Span.End.Line), role: m.role}
		switch {
		case t.IsComment:
			it.role = comment
			it.text = strings.TrimRightFunc(t.Text, unicode.IsSpace)
		case m.typeEnd.Offset > 0:
			typeEnd = m.typeEnd.Offset
			it.lastLine = int32(m.typeEnd.Line)
			it.text, it.pinned = goType(file.Source[at.Offset:typeEnd])
			// A dot would otherwise come apart from a package that stands where the name belongs.
			previous := file.Source[at.Offset-1]
			if t.Text == "." && previous > ' ' && previous != '/' {
				name := &items[len(items)-1]
				name.text += it.text
				name.lastLine = it.lastLine
				name.pinned = it.pinned
				continue
			}
		case m.role == start:
			inHead = m.inHead
		case m.role == closing:
			depth--
		case t.Text == ")":
			parens--
		}
		it.depth = depth
		it.parens = parens
		it.inHead = inHead
		items = append(items, it)
		if m.role == opening {
			depth++
		} else if t.Text == "(" && m.typeEnd.Offset == 0 {
			parens++
		}
	}
	return items
}

// goType spells a type as gofmt does, but on one line. One with comments or line breaks is kept as written.
func goType(text string) (spelled string, kept bool) {
	if !strings.ContainsAny(text, " \t\n/,;{") {
		return text, false
	}
	if strings.Contains(text, "\n") || strings.Contains(text, "/*") {
		return text, true
	}
	files := token.NewFileSet()
	expr, err := parser.ParseExprFrom(files, "", text, 0)
	if err != nil {
		return text, false
	}
	spelled, err = spellType(files, expr)
	if err != nil {
		return text, false
	}
	// The spaces must not take it past the limit.
	if len(spelled) > limit.TypeLength {
		return text, false
	}
	return spelled, false
}

// spellType prints a Go type on one line.
func spellType(files *token.FileSet, expr ast.Expr) (string, error) {
	var out strings.Builder
	config := printer.Config{Mode: printer.RawFormat}
	err := config.Fprint(&out, files, expr)
	return onOneLine(out.String()), err
}

// goLayout matches a string, or else a piece of the white space that gofmt puts into a struct or interface.
var goLayout = regexp.MustCompile("`[^`]*`|\"(\\\\.|[^\"])*\"| \\{\n\t*|\n\t*\\}|\n\t*|\t+")

// onOneLine undoes gofmt's spreading of a struct or interface, and leaves its tags alone.
func onOneLine(text string) string {
	return goLayout.ReplaceAllStringFunc(text, func(found string) string {
		switch {
		case found[0] == ' ':
			return "{ "
		case found[0] == '\t':
			return " "
		case found[0] != '\n':
			return found
		case strings.HasSuffix(found, "}"):
			return " }"
		}
		return "; "
	})
}
