package assist

import (
	"cmp"
	"slices"
	"sort"

	"golang.org/x/text/unicode/norm"

	"github.com/fsmgen/fsmgen/dsl/diag"
	"github.com/fsmgen/fsmgen/dsl/syntax"
)

// Kind is what a word stands for.
type Kind string

// The kinds. Their values are the words that messages use.
const (
	Keyword   Kind = "keyword"
	Machine   Kind = Kind(syntax.MachineName)
	State     Kind = Kind(syntax.StateName)
	Event     Kind = Kind(syntax.EventName)
	Group     Kind = Kind(syntax.GroupName)
	Hook      Kind = Kind(syntax.HookName)
	Outcome   Kind = Kind(syntax.OutcomeName)
	Parameter Kind = Kind(syntax.ParameterName)
)

// symbol is a thing with a name. Groups share their names with events, and count as those here.
type symbol struct {
	kind Kind
	name string
	// hook is set for an Outcome, since two hooks may each have one of the same name.
	hook string
}

// mention is one place where a symbol's name is written.
type mention struct {
	symbol
	span     diag.Span
	declares bool
}

// defines reports whether the mention can count as the symbol's definition. Any use of a hook or outcome can, since those have no declaration.
func (m mention) defines() bool { return m.declares || m.kind == Hook || m.kind == Outcome }

// index fills in the mentions, the outline and the rules.
func (r *model) index(source string) {
	// A typical file has a name in about every 16 bytes.
	x := &indexer{rules: r.rules, mentions: make([]mention, 0, len(source)/16)}
	r.outline = x.addStatement(r.tree, nil)
	r.mentions = x.mentions
	if x.broken != nil {
		r.indexBroken(source, x.broken)
	}
	slices.SortFunc(r.mentions, func(a, b mention) int { return cmp.Compare(a.span.Start.Offset, b.span.Start.Offset) })
}

// indexer collects the mentions of a tree.
type indexer struct {
	mentions []mention
	rules    map[diag.Span]syntax.Stmt
	// broken has the statements that did not parse.
	broken []diag.Span
	// names is reused for each statement.
	names []syntax.Mention
}

// addStatement indexes a statement and its block, and returns a heading for each name that it declares.
// outer is the statement around it, or nil.
func (x *indexer) addStatement(stmt, outer syntax.Stmt) (headings []Heading) {
	switch stmt := stmt.(type) {
	case *syntax.Bad:
		x.broken = append(x.broken, stmt.Span)
	case *syntax.On, *syntax.Always, *syntax.Decline:
		x.rules[stmt.Info().Span] = stmt
	}
	x.names = syntax.AppendMentions(x.names[:0], stmt)
	for _, name := range x.names {
		if s, ok := symbolOf(name, hookOf(outer)); ok {
			x.mentions = append(x.mentions, mention{s, name.Span, name.Declares})
		}
		if name.Declares && name.Kind != syntax.ParameterName {
			headings = append(headings, newHeading(name, stmt, outer))
		}
	}
	var inside []Heading
	for _, inner := range stmt.Info().Body() {
		inside = append(inside, x.addStatement(inner, stmt)...)
	}
	for i := range headings {
		headings[i].Inner = inside
	}
	return headings
}

// arcOf returns the arc of an `on` or `always` statement. For any other it returns nil.
func arcOf(stmt syntax.Stmt) *syntax.Arc {
	switch stmt := stmt.(type) {
	case *syntax.On:
		return &stmt.Arc
	case *syntax.Always:
		return &stmt.Arc
	}
	return nil
}

// hookOf returns the name that follows a statement's `do`, or "".
func hookOf(stmt syntax.Stmt) string {
	arc := arcOf(stmt)
	if arc == nil || arc.Hook == nil {
		return ""
	}
	return arc.Hook.Name.Text
}

// symbolOf returns the symbol that a name stands for, if it is one that an editor can follow.
func symbolOf(name syntax.Mention, outerHook string) (symbol, bool) {
	s := symbol{kind: Kind(name.Kind), name: name.Text}
	switch name.Kind {
	case syntax.PackageName, syntax.ParameterName:
		return s, false
	case syntax.StateName:
		return s, !syntax.IsTargetKeyword(name.Text)
	case syntax.GroupName:
		s.kind = Event
	case syntax.OutcomeName:
		s.hook = outerHook
		return s, outerHook != ""
	}
	return s, true
}

// kindAfter says what a name most likely is, by the word before it.
var kindAfter = map[string]Kind{
	"do": Hook, "if": Hook, "not": Hook, "run": Hook, "enter": Hook, "exit": Hook, "each": Hook,
	"->": State, "|": State, "+": State, "in": State, "history": State, "else": State, "reenter": State,
}

// indexBroken indexes the statements that did not parse. It takes each word in them for the symbol that has that name.
func (r *model) indexBroken(source string, broken []diag.Span) {
	known := map[symbol]bool{}
	for _, m := range r.mentions {
		known[m.symbol] = true
	}
	before := ""
	for t := range syntax.Tokens(source) {
		for len(broken) > 0 && broken[0].End.Offset <= t.Span.Start.Offset {
			broken = broken[1:]
		}
		if len(broken) > 0 && t.IsName && broken[0].Start.Offset < t.Span.Start.Offset {
			for _, kind := range []Kind{kindAfter[before], Event, State, Hook} {
				s := symbol{kind: kind, name: norm.NFC.String(t.Text)}
				if known[s] {
					r.mentions = append(r.mentions, mention{symbol: s, span: t.Span})
					break
				}
			}
		}
		before = t.Text
	}
}

// at returns the mention that contains an offset, or ends there.
func (r *model) at(offset int) (mention, bool) {
	i := sort.Search(len(r.mentions), func(i int) bool { return r.mentions[i].span.End.Offset >= offset })
	if i == len(r.mentions) || r.mentions[i].span.Start.Offset > offset {
		return mention{}, false
	}
	return r.mentions[i], true
}

// allOf returns every mention of the symbol at an offset.
func (r *model) allOf(offset int) (all []mention) {
	here, found := r.at(offset)
	for i := 0; found && i < len(r.mentions); i++ {
		if r.mentions[i].symbol == here.symbol {
			all = append(all, r.mentions[i])
		}
	}
	return all
}

// Definition returns where the name at an offset is declared. For a hook or an outcome, that is its first use.
func (d *Document) Definition(offset int) (diag.Span, bool) {
	for _, m := range d.model().allOf(offset) {
		if m.defines() {
			return m.span, true
		}
	}
	return diag.Span{}, false
}

// References returns each place where the name at an offset is written.
func (d *Document) References(offset int, withDeclaration bool) (spans []diag.Span) {
	for _, m := range d.model().allOf(offset) {
		if withDeclaration || !m.declares {
			spans = append(spans, m.span)
		}
	}
	return spans
}
