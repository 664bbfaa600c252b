package format

import (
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
	text           string
	line, lastLine int32
	role           role
	gap            gap
	// depth counts the blocks around it, and parens the parentheses.
	depth, parens int8
	// inHead is set in a statement that has a block.
	inHead bool
	// pinned says that its line holds a comment.
	pinned bool
}

type role uint8

const (
	// rest is any part of a statement but its start.
	rest role = iota
	start
	opening
	closing
	comment
)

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

// mark is a place where the tree has something to say about the text.
type mark struct {
	offset int
	role   role
	inHead bool
	// typeEnd is set where a parameter's type starts.
	typeEnd diag.Pos
}

func marksOf(file *syntax.File) (marks []mark) {
	stmts := []syntax.Stmt{file.Machine}
	for _, imported := range file.Imports {
		stmts = append(stmts, imported)
	}
	for stmt := range syntax.Walk(stmts...) {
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

func newItems(file *syntax.File) []item {
	marks, items := marksOf(file), make([]item, 0, len(file.Source)/5)
	var depth, parens int8
	inHead, typeEnd := false, 0
	for t := range syntax.Tokens(file.Source) {
		at := t.Span.Start
		if at.Offset < typeEnd || t.Text == ";" {
			continue
		}
		var m mark
		if len(marks) > 0 && marks[0].offset == at.Offset {
			m, marks = marks[0], marks[1:]
		}
		it := item{text: t.Text, line: int32(at.Line), lastLine: int32(t.Span.End.Line), role: m.role}
		switch {
		case t.IsComment:
			it.role, it.text = comment, strings.TrimRightFunc(t.Text, unicode.IsSpace)
		case m.typeEnd.Offset > 0:
			typeEnd, it.lastLine = m.typeEnd.Offset, int32(m.typeEnd.Line)
			it.text, it.pinned = goType(file.Source[at.Offset:typeEnd])
			// A dot would otherwise come apart from a package that stands where the name belongs.
			if previous := file.Source[at.Offset-1]; t.Text == "." && previous > ' ' && previous != '/' {
				items[len(items)-1].text += it.text
				items[len(items)-1].lastLine, items[len(items)-1].pinned = it.lastLine, it.pinned
				continue
			}
		case m.role == start:
			inHead = m.inHead
		case m.role == closing:
			depth--
		case t.Text == ")":
			parens--
		}
		it.depth, it.parens, it.inHead = depth, parens, inHead
		if items = append(items, it); m.role == opening {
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
	var out strings.Builder
	files := token.NewFileSet()
	expr, err := parser.ParseExprFrom(files, "", text, 0)
	if err != nil || (&printer.Config{Mode: printer.RawFormat}).Fprint(&out, files, expr) != nil {
		return text, false
	}
	// The spaces must not take it past the limit.
	if spelled = onOneLine(out.String()); len(spelled) > limit.TypeLength {
		return text, false
	}
	return spelled, false
}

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
