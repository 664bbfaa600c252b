package format

import (
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/fsmgen/fsmgen/dsl/diag"
	"github.com/fsmgen/fsmgen/dsl/internal/limit"
	"github.com/fsmgen/fsmgen/dsl/syntax"
)

// Fixer writes rules for undecided events into their states, and replaces ambiguous self-targets.
// It changes nothing else in the file.
type Fixer struct {
	file *syntax.File
	// states has the machine and each state by the position of its name, where its finding is reported.
	states map[diag.Pos]*syntax.Node
	// lists has the arcs with several targets, by the position of each target.
	lists map[diag.Pos]targetList
	// separators returns the file's arrows and bars, which it finds at its first call.
	separators func() []separator
	// commented has the lines on which a comment starts or ends.
	commented map[int]bool
	// docEnds has the lines that end a comment which would document a statement below it.
	docEnds map[int]bool
}

// NewFixer returns a Fixer for a file, which must have a machine.
func NewFixer(file *syntax.File) *Fixer {
	f := &Fixer{
		file:       file,
		states:     map[diag.Pos]*syntax.Node{},
		lists:      map[diag.Pos]targetList{},
		separators: sync.OnceValue(func() []separator { return separatorsOf(file.Source) }),
		commented:  map[int]bool{},
		docEnds:    map[int]bool{},
	}
	for stmt := range syntax.Walk(file.Machine) {
		switch stmt := stmt.(type) {
		case *syntax.Machine:
			f.states[stmt.Name.Span.Start] = &stmt.Node
		case *syntax.State:
			f.states[stmt.Name.Span.Start] = &stmt.Node
		case *syntax.On:
			f.addList(targetList{stmt.Span.End, stmt.Targets})
		case *syntax.Always:
			f.addList(targetList{stmt.Span.End, stmt.Targets})
		}
	}
	for _, c := range file.Comments {
		f.commented[c.Span.Start.Line] = true
		f.commented[c.Span.End.Line] = true
		if _, startsLine := f.indentAt(c.Span.Start); startsLine {
			f.docEnds[c.Span.End.Line] = true
		}
	}
	return f
}

func (f *Fixer) addList(list targetList) {
	if len(list.targets) < 2 {
		return
	}
	for _, target := range list.targets {
		f.lists[target.Span().Start] = list
	}
}

// CanMend reports whether a finding is of a kind that a Fixer deals with.
func CanMend(found *diag.Diagnostic) bool {
	return found.Code == diag.MissingPair || found.Code == diag.SelfTarget
}

// MendAll returns the edits, in order, that reject the events of each missing-pair finding, and give each
// self-target its Replacement. The findings are in the order of the file, and those of other kinds are skipped.
func (f *Fixer) MendAll(findings diag.List) (edits []syntax.Edit) {
	// An arc, its state and that state's parent can all end at one place. Going
	// backwards puts the edit of the innermost first, and the sort keeps it so.
	for _, found := range slices.Backward(findings) {
		switch found.Code {
		case diag.SelfTarget:
			edits = append(edits, f.Retarget(found, found.Replacement)...)
		case diag.MissingPair:
			edits = append(edits, f.Decide(found, syntax.Reject)...)
		default:
		}
	}
	slices.SortStableFunc(edits, func(a, b syntax.Edit) int { return a.Span.Start.Offset - b.Span.Start.Offset })
	return edits
}

// Decide returns the edits, in order, that add a rule for the events of a missing-pair finding.
// The verb is syntax.Reject or syntax.Ignore.
func (f *Fixer) Decide(missing *diag.Diagnostic, verb string) []syntax.Edit {
	rule := newRule{verb, missing.Events}
	if verb == syntax.Reject {
		rule.events = missing.Rejectable
	}
	if len(rule.events) == 0 {
		return nil
	}
	state := f.states[missing.Span.Start]
	if state.Block != nil {
		if indent, startsLine := f.indentAt(state.Block.Close.Start); startsLine {
			return f.addAboveClose(state, rule, indent)
		}
	}
	if len(state.Body()) == 0 {
		return f.addToEmpty(state, rule)
	}
	return f.addAfterLast(state, rule)
}

// addAboveClose is for a state whose } starts a line, after the given indent.
func (f *Fixer) addAboveClose(state *syntax.Node, rule newRule, indent string) []syntax.Edit {
	at := state.Block.Close.Start
	at.Offset -= len(indent)
	at.Column = 1
	text := rule.wrapped(f.innerIndent(state)) + "\n"
	if f.docEnds[at.Line-1] {
		// The blank line keeps the comment from documenting the new rule.
		text = "\n" + text
	}
	return []syntax.Edit{replace(at, at, text)}
}

// addToEmpty is for a state that has no statements, and ends in the middle of a line.
func (f *Fixer) addToEmpty(state *syntax.Node, rule newRule) []syntax.Edit {
	outer, _ := f.indentAt(state.Span.Start)
	body := " " + rule.String() + " "
	if f.mayBreak(state) && widthOf(outer+f.text(state.Span.Start, state.Span.End)+" {"+body+"}") > maxWidth {
		body = f.onOwnLines(state, rule)
	}
	block := state.Block
	switch {
	case block == nil:
		return []syntax.Edit{replace(state.Span.End, state.Span.End, " {"+body+"}")}
	case strings.TrimSpace(f.text(block.Open.End, block.Close.Start)) == "":
		return []syntax.Edit{replace(block.Open.End, block.Close.Start, body)}
	}
	return []syntax.Edit{replace(block.Close.Start, block.Close.Start, rule.String()+" ")}
}

// addAfterLast is for a state that has statements, and ends in the middle of a line.
func (f *Fixer) addAfterLast(state *syntax.Node, rule newRule) []syntax.Edit {
	block := state.Block
	lastEnd := block.Stmts[len(block.Stmts)-1].Info().End()
	if !f.mayBreak(state) {
		return []syntax.Edit{replace(lastEnd, lastEnd, "; "+rule.String())}
	}
	return []syntax.Edit{
		replace(block.Open.End, block.Stmts[0].Info().Span.Start, "\n"+f.innerIndent(state)),
		replace(lastEnd, block.Close.Start, f.onOwnLines(state, rule)),
	}
}

// mayBreak reports whether a state is on one line that can become several without moving a comment or an earlier statement.
func (f *Fixer) mayBreak(state *syntax.Node) bool {
	_, startsLine := f.indentAt(state.Span.Start)
	line := state.Span.Start.Line
	return startsLine && state.End().Line == line && !f.commented[line]
}

// onOwnLines returns the rule between two line breaks, and the indent of the state's }.
func (f *Fixer) onOwnLines(state *syntax.Node, rule newRule) string {
	outer, _ := f.indentAt(state.Span.Start)
	return "\n" + rule.wrapped(f.innerIndent(state)) + "\n" + outer
}

// innerIndent returns the indent of the state's first statement, or else one level more than the state's own.
func (f *Fixer) innerIndent(state *syntax.Node) string {
	if body := state.Body(); len(body) > 0 {
		if indent, startsLine := f.indentAt(body[0].Info().Span.Start); startsLine {
			return indent
		}
	}
	outer, _ := f.indentAt(state.Span.Start)
	if outer != "" && !strings.Contains(outer, "\t") {
		return outer + outer[:min(len(outer), tabWidth)]
	}
	return outer + "\t"
}

func (f *Fixer) text(start, end diag.Pos) string { return f.file.Source[start.Offset:end.Offset] }

func replace(start, end diag.Pos, text string) syntax.Edit {
	return syntax.Edit{Span: diag.Span{Start: start, End: end}, Text: text}
}

// indentAt returns the blanks before a place, and whether they are all that its line has before it.
func (f *Fixer) indentAt(at diag.Pos) (indent string, startsLine bool) {
	before := strings.TrimRight(f.file.Source[:at.Offset], " \t")
	if before != "" && !strings.HasSuffix(before, "\n") {
		return "", false
	}
	return f.file.Source[len(before):at.Offset], true
}

func widthOf(text string) int {
	return utf8.RuneCountInString(text) + (tabWidth-1)*strings.Count(text, "\t")
}

// newRule is the statement that a Fixer adds.
type newRule struct {
	verb   string
	events []string
}

// String returns the rule on one line.
func (r newRule) String() string { return r.verb + " " + strings.Join(r.events, ", ") }

// wrapped lays the rule out as Source would, but with the file's own kind of indent.
func (r newRule) wrapped(indent string) string {
	depth := int8(min(widthOf(indent)/tabWidth, limit.Depth+1))
	items := []item{{text: r.verb, role: start, depth: depth}}
	for _, event := range r.events {
		items = append(items, item{text: event, depth: depth}, item{text: ",", depth: depth})
	}
	items = items[:len(items)-1]
	wrap(items)
	deeper := "\n" + indent + "\t"
	if strings.HasSuffix(indent, " ") {
		deeper = "\n" + indent + strings.Repeat(" ", tabWidth)
	}
	var text strings.Builder
	text.WriteString(indent + r.verb)
	for i := 1; i < len(items); i++ {
		if items[i].gap == newLine {
			text.WriteString(deeper + items[i].text)
		} else {
			text.WriteString(space(&items[i-1], &items[i]) + items[i].text)
		}
	}
	return text.String()
}
