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
	causes := map[occasion][]causeSet{}
	for _, h := range p.list {
		if causes[h.when] == nil {
			causes[h.when] = findCauses(p.m, h.when)
		}
		p.bind(h, &causes[h.when][h.state.Order])
		p.report.limitFindings(h.use.Span)
		if p.report.overLimit {
			break
		}
	}
	slices.SortStableFunc(p.m.Hooks, func(a, b *machine.Hook) int { return a.Span.Start.Offset - b.Span.Start.Offset })
}

func (p *PendingHooks) bind(h pendingHook, causes *causeSet) {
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
		// The hook never runs, which gets a warning of its own.
		return arg, paramOf(carriers.events[0], name.Text), true
	}
	event := eventNumbered(p.m, first)
	param = paramOf(event, name.Text)
	differing := causes.numbers.FirstOutside(carriers.byType[param.Type])
	if differing < 0 {
		return arg, param, true
	}
	other := causes.example(differing)
	p.report.Add(diag.HookArgument, name.Span, "%s has type %s in event %s, but %s in event %s, and both %s",
		name.Text, param.Type, event.Name, paramOf(other.event, name.Text).Type, other.event.Name, h.when.describe(h.state)).
		See(other.rule.Span, "through this arc").Suggest("give both the same type, or pass `event` and read the payload in the hook")
	return arg, param, false
}

func paramOf(e *machine.Event, name string) machine.Param { return e.Params[e.ParamIndex(name)] }

func (p *PendingHooks) reportUnknownArg(name syntax.Name) {
	if p.report.inBadStatement(name.Text) {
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
