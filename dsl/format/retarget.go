package format

import (
	"slices"
	"sort"
	"strings"

	"github.com/fsmgen/fsmgen/dsl/diag"
	"github.com/fsmgen/fsmgen/dsl/syntax"
)

// targetList is an arc of the form `do Hook -> A | B`, whose targets also name its outcomes.
type targetList struct {
	end     diag.Pos
	targets []*syntax.Target
}

// separator is an arrow or a bar, and the blanks and comments on either side of it.
type separator struct{ token, gap diag.Span }

// Retarget returns the edits, in order, that put another target in the place of a self-target finding's.
// An outcome keeps its name, so that the hook's Go code needs no change.
func (f *Fixer) Retarget(found *diag.Diagnostic, target string) []syntax.Edit {
	list, namesOutcome := f.lists[found.Span.Start]
	if !namesOutcome {
		return []syntax.Edit{{Span: found.Span, Text: target}}
	}
	// The list becomes a block of outcomes, on the same lines and with the same comments.
	var edits []syntax.Edit
	for i, t := range list.targets {
		s := f.separatorBefore(t)
		text := f.withoutSeparator(s)
		if i == 0 {
			text = " {" + text
		} else if !strings.Contains(text, "\n") {
			text = ";" + text
		}
		edit := syntax.Edit{Span: s.gap, Text: text + t.Name().Text + " -> "}
		if t.Span() == found.Span {
			edit.Span.End = found.Span.End
			edit.Text += target
		}
		edits = append(edits, edit)
	}
	if last := &edits[len(edits)-1]; last.Span.End == list.end {
		last.Text += " }"
		return edits
	}
	return append(edits, replace(list.end, list.end, " }"))
}

// withoutSeparator returns the comments and line breaks around a separator. The text starts and ends with white space.
func (f *Fixer) withoutSeparator(s separator) string {
	before := f.text(s.gap.Start, s.token.Start)
	after := strings.TrimLeft(f.text(s.token.End, s.gap.End), " \t")
	if strings.HasPrefix(after, "\n") {
		before = strings.TrimRight(before, " \t")
	}
	text := before + after
	if strings.TrimLeft(text, " \t\n") == text {
		text = " " + text
	}
	if strings.TrimRight(text, " \t\n") == text {
		text += " "
	}
	return text
}

func (f *Fixer) separatorBefore(t *syntax.Target) separator {
	all := f.separators()
	next := sort.Search(len(all), func(i int) bool { return all[i].token.Start.Offset > t.Span().Start.Offset })
	return all[next-1]
}

// separatorsOf returns the arrows and bars of a text, in order. The tree does not have their positions.
func separatorsOf(source string) (all []separator) {
	var previous syntax.Token
	isSeparator := func(t syntax.Token) bool { return slices.Contains([]string{"->", "|"}, t.Text) }
	for t := range syntax.Tokens(source) {
		if t.IsComment {
			continue
		}
		if isSeparator(previous) {
			all[len(all)-1].gap.End = t.Span.Start
		}
		if isSeparator(t) {
			all = append(all, separator{token: t.Span, gap: diag.Span{Start: previous.Span.End}})
		}
		previous = t
	}
	return all
}
