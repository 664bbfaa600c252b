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
	wanted := map[visit]bool{}
	for _, h := range p.list {
		wanted[visit{h.state, h.when}] = true
	}
	causes := findCauses(p.m, wanted)
	for _, h := range p.list {
		p.bind(h, causes[visit{h.state, h.when}])
	}
	slices.SortStableFunc(p.m.Hooks, func(a, b *machine.Hook) int { return a.Span.Start.Offset - b.Span.Start.Offset })
}

func (p *PendingHooks) bind(h pendingHook, causes []cause) {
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
func (p *PendingHooks) bindArg(h pendingHook, name syntax.Name, causes []cause) (arg machine.Arg, param machine.Param, ok bool) {
	arg.Name = name.Text
	lacking := slices.IndexFunc(causes, func(c cause) bool { return c.event == nil || c.event.ParamIndex(name.Text) < 0 })
	if kind, isStepArg := stepArgs[name.Text]; isStepArg && (lacking >= 0 || len(causes) == 0) {
		arg.Kind = kind
		return arg, stepParam(arg), true
	}
	if slices.ContainsFunc(p.m.Events, hasBrokenParams) {
		return arg, param, false
	}
	declaring := slices.IndexFunc(p.m.Events, func(e *machine.Event) bool { return e.ParamIndex(name.Text) >= 0 })
	switch {
	case declaring < 0:
		p.reportUnknownArg(name)
		return arg, param, false
	case lacking >= 0:
		p.reportLacking(h, name, causes[lacking])
		return arg, param, false
	case len(causes) == 0:
		// The hook never runs, which gets a warning of its own.
		return arg, paramOf(p.m.Events[declaring], name.Text), true
	}
	param = paramOf(causes[0].event, name.Text)
	for _, c := range causes {
		other := paramOf(c.event, name.Text)
		if other.Type != param.Type {
			p.report.Add(diag.HookArgument, name.Span, "%s has type %s in event %s, but %s in event %s, and both %s",
				name.Text, param.Type, causes[0].event.Name, other.Type, c.event.Name, h.when.describe(h.state)).
				See(c.rule.Span, "through this arc").Suggest("give both the same type, or pass `event` and read the payload in the hook")
			return arg, param, false
		}
	}
	return arg, param, true
}

func paramOf(e *machine.Event, name string) machine.Param { return e.Params[e.ParamIndex(name)] }

func (p *PendingHooks) reportUnknownArg(name syntax.Name) {
	if p.report.inBadStatement(name.Text) {
		return
	}
	known := []string{"from", "event", "to"}
	for _, e := range p.m.Events {
		for _, param := range e.Params {
			known = append(known, param.Name)
		}
	}
	d := p.report.Add(diag.UnknownName, name.Span, "no event has a parameter %s", name.Text).
		Suggest("pass `from`, `event`, `to`, or a parameter of the events that lead here")
	if len(*p.report.List) > maxGuesses {
		return
	}
	if closest := diag.Closest(name.Text, known); closest != "" {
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
	if c.rule.Hook != nil || c.rule.Kind == machine.Single {
		head += " " + c.rule.Written()
	}
	d.Message += fmt.Sprintf("`%s` in %s (line %d) %s without it", head, c.rule.Holder.Describe(), c.rule.Span.Start.Line, h.when.describe(h.state))
	d.See(c.rule.Span, "this arc has no "+name.Text)
}
