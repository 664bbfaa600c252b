package assist

import (
	"slices"

	"github.com/fsmgen/fsmgen/dsl"
	"github.com/fsmgen/fsmgen/dsl/machine"
	"github.com/fsmgen/fsmgen/dsl/syntax"
)

// Suggestion is a text that can stand at the cursor.
type Suggestion struct {
	Kind         Kind
	Text, Detail string
}

// Complete returns what can stand at an offset, the likeliest first, in place of the text from start to there.
func (d *Document) Complete(offset int) (suggestions []Suggestion, start int) {
	c, ok := cursorAt(d.Source, offset)
	if !ok {
		return nil, offset
	}
	if c.start == offset && c.words != nil {
		// Without a name here, a comma or an arrow would take the next line into this statement.
		d = Open([]byte(d.Source[:offset]+" _ "+d.Source[offset:]), dsl.Options{})
	}
	r := d.reading()
	c.locate(r)
	return r.suggest(c), c.start
}

func (r *reading) suggest(c cursor) []Suggestion {
	if len(c.words) == 0 {
		return r.statements(c)
	}
	first, last, afterFirst := c.words[0], c.words[len(c.words)-1], len(c.words) == 1
	switch {
	case c.state == nil:
		return nil
	case last == "->" && c.arc != nil, last == "|":
		return append(states(r.draft.States), keywords("stay", "reenter", "reject")...)
	case last == "->":
		return append(states(r.draft.States), keywords("stay", "reenter")...)
	case c.arc != nil:
		return nil
	case first == "on" && slices.Contains(c.words, "(") && !slices.Contains(c.words, ")"):
		return r.payload(c.words)
	case first == "on" && last == "do" && len(c.words) > 2:
		return r.hooks(machine.ArcHook, machine.ChoiceHook)
	case (first == "on" || first == "ignore" || first == "reject") && (afterFirst || last == ","), first == "group" && (last == "=" || last == ","):
		return r.events(c)
	case first == "on" && !slices.Contains(c.words, "do") && !slices.Contains(c.words, "->"):
		return keywords("do", "->")
	case first == "after":
		return r.timeout(len(c.words))
	case !afterFirst:
		return nil
	case first == "initial":
		return states(c.state.Children)
	case first == "enter" || first == "exit":
		return r.hooks(machine.StateHook)
	case first == "otherwise":
		return keywords("ignore", "reject")
	case first == "final":
		return keywords("state")
	}
	return nil
}

// statements suggests how one can begin.
func (r *reading) statements(c cursor) (list []Suggestion) {
	switch {
	case c.state == nil:
		return keywords("machine", "import")
	case c.arc != nil && c.arc.Hook != nil && r.hook(c.arc.Hook.Text) != nil:
		for _, o := range r.hook(c.arc.Hook.Text).Outcomes {
			if !slices.ContainsFunc(c.arc.Body(), func(stmt syntax.Stmt) bool {
				mapped, isOutcome := stmt.(*syntax.Outcome)
				return isOutcome && mapped.Name.Text == o.Name && mapped.Span.Start.Offset != c.start
			}) {
				list = append(list, Suggestion{Kind: Outcome, Text: o.Name})
			}
		}
		return list
	case c.arc != nil:
		return nil
	case c.state == r.draft.Root:
		return keywords("state", "final", "event", "group", "initial", "on", "ignore", "reject", "after", "enter", "exit")
	}
	for _, s := range r.events(c) {
		if s.Detail == undecided {
			list = append(list, Suggestion{Event, "on " + s.Text, undecided})
		}
	}
	return append(list, keywords("on", "ignore", "reject", "otherwise", "after", "enter", "exit", "state", "final", "initial")...)
}

const undecided = "undecided"

// events lists those that the state leaves undecided, then those that only `otherwise` decides, and then the rest and the groups.
func (r *reading) events(c cursor) []Suggestion {
	var open, defaulted, rest []Suggestion
	leaves := slices.DeleteFunc(c.state.Leaves(), func(leaf *machine.State) bool {
		return leaf.Rules == nil || leaf.Final && leaf != c.state || len(c.words) > 0 && c.words[0] == "group"
	})
	listed := map[string]bool{}
	for i := 1; i < len(c.words); i++ {
		listed[c.words[i]] = true
	}
	for _, e := range r.draft.Events {
		switch {
		case listed[e.Name]:
		case slices.ContainsFunc(leaves, func(leaf *machine.State) bool { return leaf.Rules[e.Index] == nil }):
			open = append(open, Suggestion{Event, e.Name, undecided})
		case slices.ContainsFunc(leaves, func(leaf *machine.State) bool { return leaf.Rules[e.Index].Otherwise }):
			defaulted = append(defaulted, Suggestion{Event, e.Name, "left to otherwise"})
		default:
			rest = append(rest, Suggestion{Event, e.Name, parameters(e.Params)})
		}
	}
	for _, g := range r.draft.Groups {
		if !listed[g.Name] {
			rest = append(rest, Suggestion{Group, g.Name, list(machine.Names(g.Events))})
		}
	}
	return slices.Concat(open, defaulted, rest)
}

// payload suggests the parameters of an arc's first event, which all of its events must have.
func (r *reading) payload(words []string) (list []Suggestion) {
	if e := r.event(words[1]); e != nil {
		for _, p := range e.Params {
			list = append(list, Suggestion{Kind: Parameter, Text: p.Name})
		}
	}
	return list
}

func (r *reading) timeout(words int) (list []Suggestion) {
	switch words {
	case 1:
		return r.hooks(machine.DurationHook)
	case 2:
		return keywords("fire")
	}
	for _, e := range r.draft.Events {
		if words == 3 && len(e.Params) == 0 {
			list = append(list, Suggestion{Kind: Event, Text: e.Name})
		}
	}
	return list
}

func (r *reading) hooks(kinds ...machine.HookKind) (list []Suggestion) {
	for _, h := range r.draft.Hooks {
		if h.Name != "_" && slices.Contains(kinds, h.Kind) {
			list = append(list, Suggestion{Hook, h.Name, parameters(h.Params)})
		}
	}
	return list
}

func states(all []*machine.State) (list []Suggestion) {
	for _, s := range all {
		list = append(list, Suggestion{Kind: State, Text: s.Name})
	}
	return list
}

func keywords(words ...string) (list []Suggestion) {
	for _, word := range words {
		list = append(list, Suggestion{Kind: Keyword, Text: word})
	}
	return list
}
