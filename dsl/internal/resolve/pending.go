package resolve

import (
	"fmt"
	"slices"

	"github.com/fsmgen/fsmgen/dsl/diag"
	"github.com/fsmgen/fsmgen/dsl/machine"
	"github.com/fsmgen/fsmgen/dsl/syntax"
)

// PendingHooks holds the calls of enter, exit and before hooks, and of jobs, that have arguments.
// Whether such an argument exists depends on every arc that can set the hook off.
type PendingHooks struct {
	m      *machine.Machine
	report *reporter
	hooks  *hookTable
	list   []pendingHook
	params *paramIndex
	gaps   *Gaps
	// reported has the missing arguments that have a finding, since many hooks can ask for one.
	reported map[missingArg]bool
}

// missingArg is an argument that one cause cannot supply. If no event has it, that cause is the start.
type missingArg struct {
	name  string
	cause cause
}

// pendingHook is one such call. Its signature lacks only the parameters.
type pendingHook struct {
	use   *machine.HookUse
	stmt  *syntax.Call
	state *machine.State
	when  occasion
	sig   signature
}

// add binds a call without arguments at once, and keeps any other for Bind.
func (p *PendingHooks) add(h pendingHook) {
	if len(h.stmt.Args) == 0 {
		h.use.Hook = p.hooks.use(h.stmt.Name, h.sig).Hook
		return
	}
	// This stands in if a mistake keeps the call from being bound.
	h.use.Hook = &machine.Hook{Decl: machine.Decl{Name: h.stmt.Name.Text, Span: h.stmt.Name.Span}, Kind: h.sig.kind}
	p.list = append(p.list, h)
}

// Bind checks the arguments of the pending calls, and sets their hooks. The machine must be flattened.
func (p *PendingHooks) Bind() {
	if len(p.list) == 0 || p.report.overLimit {
		return
	}
	p.params = indexParams(p.m.Events)
	p.reported = map[missingArg]bool{}
	causes := map[occasion][]causeSet{}
	// A hook that nothing sets off has no event to take its types from, so it follows the other uses of that hook.
	var unused []pendingHook
	for _, h := range p.list {
		if causes[h.when] == nil {
			causes[h.when] = findCauses(p.m, h.when)
		}
		own := &causes[h.when][h.state.Order]
		if own.numbers.First() < 0 {
			unused = append(unused, h)
		} else {
			p.bind(h, own)
		}
	}
	for _, h := range unused {
		p.bind(h, &causeSet{})
	}
	slices.SortStableFunc(p.m.Hooks, func(a, b *machine.Hook) int { return a.Span.Start.Offset - b.Span.Start.Offset })
}

func (p *PendingHooks) bind(h pendingHook, causes *causeSet) {
	p.report.limitFindings(h.use.Span)
	if p.report.overLimit {
		return
	}
	unique := p.report.withoutRepeats("argument", h.stmt.Args)
	if len(unique) < len(h.stmt.Args) {
		return
	}
	var args []machine.Arg
	for _, name := range h.stmt.Args {
		arg, param, ok := p.bindArg(h, name, causes)
		if !ok {
			return
		}
		args = append(args, arg)
		h.sig.params = append(h.sig.params, param)
	}
	h.use.Call = machine.Call{Hook: p.hooks.use(h.stmt.Name, h.sig).Hook, Args: args}
}

// bindArg finds where one argument comes from. After a mistake, ok is false.
func (p *PendingHooks) bindArg(h pendingHook, name syntax.Name, causes *causeSet) (arg machine.Arg, param machine.Param, ok bool) {
	arg.Name = name.Text
	carriers := p.params.carriersOf(name.Text)
	first := causes.numbers.First()
	lacking := causes.numbers.FirstOutside(carriers.all)
	if kind, isStepArg := stepArgs[name.Text]; isStepArg && (lacking >= 0 || first < 0) {
		arg.Kind = kind
		return arg, stepParam(arg), true
	}
	switch {
	case p.params.hasErrors:
		return arg, param, false
	case len(carriers.events) == 0:
		p.reportUnknownArg(name)
		return arg, param, false
	case lacking >= 0:
		p.reportLacking(h, name, causes.example(lacking))
		return arg, param, false
	case first < 0:
		return arg, p.paramOfUnused(h, name.Text, carriers), true
	}
	event := eventNumbered(p.m, first)
	param = paramOf(event, name.Text)
	differing := causes.numbers.FirstOutside(carriers.byType[param.Type])
	if differing < 0 {
		return arg, param, true
	}
	other := causes.example(differing)
	isNew := p.isNewMistake(name, other)
	if !isNew {
		return arg, param, false
	}
	p.report.Add(diag.HookArgument, name.Span, "%s has type %s in event %s, but %s in event %s, and both %s",
		name.Text, param.Type, event.Name, paramOf(other.event, name.Text).Type, other.event.Name, h.when.describe(h.state)).
		See(other.rule.Span, "through this arc").Suggest("give both the same type, or pass `event` and read the payload in the hook")
	return arg, param, false
}

// paramOfUnused returns the next parameter of a hook that never runs, which gets a warning of its own.
func (p *PendingHooks) paramOfUnused(h pendingHook, name string, carriers *carriers) machine.Param {
	known := p.hooks.byName[h.stmt.Name.Text]
	if i := len(h.sig.params); known != nil && i < len(known.Params) {
		if number := carriers.byType[known.Params[i].Type].First(); number >= 0 {
			return paramOf(eventNumbered(p.m, number), name)
		}
	}
	return paramOf(carriers.events[0], name)
}

// isNewMistake reports whether it is news that a cause cannot supply an argument, and notes that it is known.
// It is no news if a reported mistake may hide a rule that keeps the arc from being taken.
func (p *PendingHooks) isNewMistake(name syntax.Name, c cause) bool {
	key := missingArg{name.Text, c}
	isNew := !p.reported[key] && (c.rule == nil || !p.gaps.mayHideRules())
	p.reported[key] = true
	return isNew
}

func paramOf(e *machine.Event, name string) machine.Param { return e.Params[e.ParamIndex(name)] }

func (p *PendingHooks) reportUnknownArg(name syntax.Name) {
	isNew := p.isNewMistake(name, cause{})
	if !isNew || p.report.inBadStatement(name.Text) {
		return
	}
	d := p.report.Add(diag.UnknownName, name.Span, "no event has a parameter %s", name.Text).
		Suggest("pass `from`, `event`, `to`, or a parameter of the events that lead here")
	if len(*p.report.List) > maxGuesses {
		return
	}
	if closest := diag.Closest(name.Text, append([]string{"from", "event", "to"}, p.params.names...)); closest != "" {
		d.Message += "; did you mean " + closest + "?"
	}
}

// reportLacking reports an argument that one way of setting the hook off cannot supply.
func (p *PendingHooks) reportLacking(h pendingHook, name syntax.Name, c cause) {
	isNew := p.isNewMistake(name, c)
	if !isNew {
		return
	}
	d := p.report.Add(diag.HookArgument, name.Span, "%s needs %s, but ", h.stmt.Name.Text, name.Text)
	if c.rule == nil {
		d.Message += "the machine starts in " + h.state.Describe() + ", with no event"
		d.Suggest("start in a state of its own, with an event that leads here, or pass `event` and read the payload in the hook")
		return
	}
	head := "always"
	d.Suggest("move the hook to the arcs that have %s, with `do`, or pass `event` and read the payload in the hook", name.Text)
	if c.event != nil {
		head = "on " + c.event.Name
		d.Fix = "give " + c.event.Name + " that parameter, " + d.Fix
	}
	// After a mistake, the hook or a target may be missing.
	if c.rule.Kind == machine.Single && c.rule.Written() != "-> " {
		head += " " + c.rule.Written()
	}
	d.Message += fmt.Sprintf("`%s` in %s (line %d) %s without it", head, c.rule.Holder.Describe(), c.rule.Span.Start.Line, h.when.describe(h.state))
	d.See(c.rule.Span, "this arc has no "+name.Text)
}
