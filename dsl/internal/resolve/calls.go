package resolve

import (
	"slices"
	"strings"

	"github.com/fsmgen/fsmgen/dsl/diag"
	"github.com/fsmgen/fsmgen/dsl/machine"
	"github.com/fsmgen/fsmgen/dsl/syntax"
)

// callBinder works out the arguments of the hooks and guards that rules call.
type callBinder struct {
	report *reporter
	hooks  *hookTable
	// paramTypes has the types of an event's parameters by name, once a call has needed them.
	paramTypes map[*machine.Event]map[string]*machine.Type
}

// stepArgs are the names with which a hook asks about its step, unless a payload parameter hides them.
var stepArgs = map[string]machine.ArgKind{"from": machine.FromArg, "event": machine.EventArg, "to": machine.ToArg}

// stepParam returns the parameter that a hook has for an argument about the step.
func stepParam(arg machine.Arg) machine.Param {
	if arg.Kind == machine.EventArg {
		return machine.Param{Name: arg.Name, Type: machine.EventType}
	}
	return machine.Param{Name: arg.Name, Type: machine.StateType}
}

// bind resolves a rule's call, and checks that each of the rule's events passes it the same types.
// The known hook is nil after a mistake, and the call may then have no Hook.
func (b *callBinder) bind(stmt *syntax.Call, rule *machine.Rule, sig signature) (machine.Call, *knownHook) {
	args, ok := b.readArgs(stmt, rule)
	call := machine.Call{Args: args}
	events := rule.Events
	if rule.Always {
		events = []*machine.Event{nil}
	}
	var hook *knownHook
	for _, e := range events {
		if hook != nil && b.passesTypes(args, e, sig.params) {
			continue
		}
		params, found := b.passedParams(stmt, args, e)
		if !ok || !found || sig.hasErrors {
			return call, nil
		}
		sig.params = params
		sig.event = e
		hook = b.hooks.use(stmt.Name, sig)
		call.Hook = hook.Hook
		if hook.hasConflict {
			return call, nil
		}
	}
	return call, hook
}

// readArgs says where each argument comes from. After a mistake, ok is false.
func (b *callBinder) readArgs(stmt *syntax.Call, rule *machine.Rule) (args []machine.Arg, ok bool) {
	if !stmt.HasArgs {
		return nil, true
	}
	unique := b.report.withoutRepeats("argument", stmt.Args)
	if len(unique) < len(stmt.Args) {
		return []machine.Arg{}, false
	}
	args = make([]machine.Arg, len(unique))
	for i, name := range unique {
		args[i].Name = name.Text
		kind, isStepArg := stepArgs[name.Text]
		if isStepArg && !allHave(rule.Events, name.Text) {
			args[i].Kind = kind
		}
		if args[i].Kind == machine.ToArg {
			b.report.Add(diag.HookArgument, name.Span, "%s cannot ask for `to`: it runs before the next state is known", stmt.Name.Text).
				Suggest("use `before each Hook(to)`, `before enter Hook(to)` or `before exit Hook(to)`, which can also refuse the step")
			return []machine.Arg{}, false
		}
	}
	return args, true
}

// allHave reports whether there are events, and each has a parameter with the name.
func allHave(events []*machine.Event, param string) bool {
	return len(events) > 0 && !slices.ContainsFunc(events, func(e *machine.Event) bool { return e.ParamIndex(param) < 0 })
}

// passesTypes reports whether a call gets the types of want from an event.
// It runs for each event of each rule, so unlike passedParams it neither searches nor builds a list.
func (b *callBinder) passesTypes(args []machine.Arg, e *machine.Event, want []machine.Param) bool {
	if args == nil {
		return slices.EqualFunc(e.Params, want, sameType)
	}
	types := b.paramTypes[e]
	if types == nil {
		types = make(map[string]*machine.Type, len(e.Params))
		for _, p := range slices.Backward(e.Params) {
			types[p.Name] = p.Type
		}
		b.paramTypes[e] = types
	}
	return slices.EqualFunc(args, want, func(arg machine.Arg, p machine.Param) bool {
		return arg.Kind != machine.PayloadArg || types[arg.Name] == p.Type
	})
}

// passedParams returns the parameters that a call gets from one event, which is nil for an always rule.
// After a mistake, ok is false.
func (b *callBinder) passedParams(stmt *syntax.Call, args []machine.Arg, e *machine.Event) (params []machine.Param, ok bool) {
	if e != nil && hasBrokenParams(e) {
		return nil, false
	}
	if args == nil && e != nil {
		return e.Params, true
	}
	for i, arg := range args {
		switch {
		case arg.Kind != machine.PayloadArg:
			params = append(params, stepParam(arg))
		case e == nil:
			b.report.Add(diag.HookArgument, stmt.Args[i].Span, "an always rule has no event, so it has no parameter %s", arg.Name).
				Suggest("pass nothing, or `from`; keep the value in the hook of the arc that brought it")
			return nil, false
		case e.ParamIndex(arg.Name) < 0:
			b.reportUnknownParam(stmt.Args[i], stmt.Name.Text, e)
			return nil, false
		default:
			params = append(params, e.Params[e.ParamIndex(arg.Name)])
		}
	}
	return params, true
}

// hasBrokenParams reports whether a reported mistake hides the type of one of an event's parameters.
func hasBrokenParams(e *machine.Event) bool {
	return slices.ContainsFunc(e.Params, func(p machine.Param) bool { return p.Type == nil })
}

func (b *callBinder) reportUnknownParam(arg syntax.Name, hook string, e *machine.Event) {
	var names []string
	for _, p := range e.Params {
		names = append(names, p.Name)
	}
	d := b.report.Add(diag.UnknownName, arg.Span, "event %s has no parameter %s", e.Name, arg.Text).See(e.Span, "declared here")
	if closest := diag.Closest(arg.Text, append(names, "from", "event")); closest != "" {
		d.Message += "; did you mean " + closest + "?"
	}
	switch {
	case hook == "in" || hook == "In" || hook == "not":
		d.Suggest("write the condition without parentheses: `%s %s`", strings.ToLower(hook), arg.Text)
	case len(names) == 0:
		d.Suggest("pass nothing, with `%s()`, or give %s that parameter", hook, e.Name)
	default:
		d.Suggest("pass %s, or give %s that parameter", diag.Join(names, "or"), e.Name)
	}
}
