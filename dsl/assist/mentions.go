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

// The kinds, as people call them.
const (
	Keyword   Kind = "keyword"
	Machine   Kind = "machine"
	State     Kind = "state"
	Event     Kind = "event"
	Group     Kind = "group"
	Hook      Kind = "hook"
	Outcome   Kind = "outcome"
	Parameter Kind = "parameter"
)

// symbol is a thing with a name. Groups share their names with events, and count as those here.
type symbol struct {
	kind Kind
	name string
	// hook is that of an Outcome.
	hook string
}

// mention is one place where a symbol's name is written.
type mention struct {
	symbol
	span     diag.Span
	declares bool
}

// defines is true of any use of a hook or outcome, which have no declaration.
func (m mention) defines() bool { return m.declares || m.kind == Hook || m.kind == Outcome }

func isTargetKeyword(name string) bool {
	return name == "stay" || name == "reenter" || name == "reject"
}

func (r *reading) index(source string) {
	var broken []diag.Span
	for stmt := range syntax.Walk(r.tree) {
		if _, isBad := stmt.(*syntax.Bad); isBad {
			broken = append(broken, stmt.Info().Span)
		}
		r.indexStatement(stmt)
	}
	if broken != nil {
		r.indexBroken(source, broken)
	}
	slices.SortFunc(r.mentions, func(a, b mention) int { return cmp.Compare(a.span.Start.Offset, b.span.Start.Offset) })
}

func (r *reading) indexStatement(stmt syntax.Stmt) {
	add := func(kind Kind, declares bool, names ...syntax.Name) {
		for _, name := range names {
			if kind != State || !isTargetKeyword(name.Text) {
				r.mentions = append(r.mentions, mention{symbol{kind: kind, name: name.Text}, name.Span, declares})
			}
		}
	}
	switch stmt := stmt.(type) {
	case *syntax.Machine:
		add(Machine, true, stmt.Name)
	case *syntax.Initial:
		add(State, false, stmt.State)
	case *syntax.Events:
		for _, e := range stmt.List {
			add(Event, true, e.Name)
		}
	case *syntax.Group:
		add(Event, true, stmt.Name)
		add(Event, false, stmt.Members...)
	case *syntax.State:
		add(State, true, stmt.Name)
	case *syntax.On:
		r.arcs[stmt.Span] = stmt
		add(Event, false, stmt.Events...)
		add(State, false, stmt.Targets...)
		if stmt.Hook == nil {
			break
		}
		add(Hook, false, *stmt.Hook)
		for _, inner := range stmt.Body() {
			if o, ok := inner.(*syntax.Outcome); ok {
				r.mentions = append(r.mentions, mention{symbol: symbol{Outcome, o.Name.Text, stmt.Hook.Text}, span: o.Name.Span})
			}
		}
	case *syntax.Outcome:
		add(State, false, stmt.Target)
	case *syntax.Decline:
		add(Event, false, stmt.Events...)
	case *syntax.StateHook:
		add(Hook, false, stmt.Hook)
	case *syntax.After:
		if add(Event, false, stmt.Event); stmt.Hook != nil {
			add(Hook, false, *stmt.Hook)
		}
	}
}

// indexBroken takes a word of a statement that did not parse for whatever has that name.
func (r *reading) indexBroken(source string, broken []diag.Span) {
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
			likeliest := map[string]Kind{"do": Hook, "->": State, "|": State}[before]
			for _, kind := range []Kind{likeliest, Event, State, Hook} {
				if s := (symbol{kind: kind, name: norm.NFC.String(t.Text)}); known[s] {
					r.mentions = append(r.mentions, mention{symbol: s, span: t.Span})
					break
				}
			}
		}
		before = t.Text
	}
}

// at also finds a name that ends at the offset.
func (r *reading) at(offset int) (mention, bool) {
	i := sort.Search(len(r.mentions), func(i int) bool { return r.mentions[i].span.End.Offset >= offset })
	if i == len(r.mentions) || r.mentions[i].span.Start.Offset > offset {
		return mention{}, false
	}
	return r.mentions[i], true
}

func (r *reading) allOf(offset int) (all []mention) {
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
	for _, m := range d.reading().allOf(offset) {
		if m.defines() {
			return m.span, true
		}
	}
	return diag.Span{}, false
}

// References returns each place where the name at an offset is written.
func (d *Document) References(offset int, withDeclaration bool) (spans []diag.Span) {
	for _, m := range d.reading().allOf(offset) {
		if withDeclaration || !m.declares {
			spans = append(spans, m.span)
		}
	}
	return spans
}
