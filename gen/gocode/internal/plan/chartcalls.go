package plan

import (
	"slices"
	"strconv"
	"strings"

	"github.com/fsmgen/fsmgen/dsl/machine"
)

// HookCall is one call of a hook in a statechart.
type HookCall struct {
	Method string
	// Name is the hook's name in the .fsm file, for errors.
	Name string
	// Args are expressions over the variables from, to and ev. WholeEvent is one that must be dereferenced where ev is a pointer.
	Args []string
	// When is the condition under which the call is made, or "".
	When string
}

// WholeEvent is the argument of a hook that asks for `event`.
const WholeEvent = "ev"

// key tells calls apart.
func (c HookCall) key() string {
	return c.When + "?" + c.Method + "(" + strings.Join(c.Args, ",") + ")"
}

// readsEvent reports whether any argument is the event, or a part of it.
func (c HookCall) readsEvent() bool {
	return slices.ContainsFunc(c.Args, func(arg string) bool { return arg == WholeEvent || strings.HasPrefix(arg, WholeEvent+".") })
}

// Getter is a method of Event that returns the parameter with one name and type, whichever field holds it.
type Getter struct {
	Method, Param, Type string
	// Cases has all the fields but Default, each with the kinds of event that use it.
	Cases   []GetterCase
	Default string
}

// GetterCase is one field of a Getter.
type GetterCase struct {
	Field string
	Kinds []string
}

// paramKey is what the events that reach a state's hook must agree on.
type paramKey struct {
	name string
	typ  *machine.Type
}

// callBuilder spells the calls of hooks.
type callBuilder struct {
	m       *machine.Machine
	names   *namer
	payload *payloadLayout
	// event is the expression for `event`. It takes off the tag that a job's result or a time-out may have.
	event   string
	reads   map[paramKey]string
	getters []Getter
}

func newCallBuilder(m *machine.Machine, n *namer, payload *payloadLayout) *callBuilder {
	b := &callBuilder{m: m, names: n, payload: payload, event: WholeEvent, reads: map[paramKey]string{}}
	if m.Features().Jobs || defersTimeouts(m) {
		b.event = "ev.untagged()"
	}
	return b
}

// ofRule spells the call of an arc's hook or a guard for one event, which is nil for an always rule.
func (b *callBuilder) ofRule(call machine.Call, e *machine.Event) HookCall {
	spelled := HookCall{Method: b.names.Hook(call.Hook), Name: call.Hook.Name}
	if call.Args == nil && e != nil {
		for i := range e.Params {
			spelled.Args = append(spelled.Args, "ev."+b.payload.field(e, i))
		}
	}
	for _, arg := range call.Args {
		if arg.Kind == machine.PayloadArg {
			spelled.Args = append(spelled.Args, "ev."+b.payload.field(e, e.ParamIndex(arg.Name)))
		} else {
			spelled.Args = append(spelled.Args, b.stepArg(arg))
		}
	}
	return spelled
}

// ofState spells the calls of some of a state's hooks, for any event that can set them off.
func (b *callBuilder) ofState(uses []*machine.HookUse) []HookCall {
	calls := make([]HookCall, len(uses))
	for i, use := range uses {
		calls[i] = HookCall{Method: b.names.Hook(use.Hook), Name: use.Hook.Name}
		for j, arg := range use.Args {
			if arg.Kind == machine.PayloadArg {
				calls[i].Args = append(calls[i].Args, b.read(paramKey{arg.Name, use.Hook.Params[j].Type}))
			} else {
				calls[i].Args = append(calls[i].Args, b.stepArg(arg))
			}
		}
	}
	return calls
}

func (b *callBuilder) stepArg(arg machine.Arg) string {
	if arg.Kind == machine.EventArg {
		return b.event
	}
	return arg.Name
}

// read returns the expression for a parameter. That is a field, or a getter if the events do not agree on one.
func (b *callBuilder) read(param paramKey) string {
	if expression, ok := b.reads[param]; ok {
		return expression
	}
	cases := b.fieldsOf(param)
	b.reads[param] = "ev." + cases[0].Field
	if len(cases) > 1 {
		method := "param" + strconv.Itoa(len(b.getters)+1)
		b.getters = append(b.getters, Getter{method, param.name, b.names.goType(param.typ), cases[1:], cases[0].Field})
		b.reads[param] = "ev." + method + "()"
	}
	return b.reads[param]
}

// fieldsOf lists the fields in which events keep a parameter.
func (b *callBuilder) fieldsOf(param paramKey) []GetterCase {
	var cases []GetterCase
	for _, e := range b.m.Events {
		if !param.isIn(e) {
			continue
		}
		field := b.payload.field(e, e.ParamIndex(param.name))
		i := slices.IndexFunc(cases, func(c GetterCase) bool { return c.Field == field })
		if i < 0 {
			i = len(cases)
			cases = append(cases, GetterCase{Field: field})
		}
		cases[i].Kinds = append(cases[i].Kinds, b.names.Kind(e))
	}
	return cases
}

func (p paramKey) isIn(e *machine.Event) bool {
	i := e.ParamIndex(p.name)
	return i >= 0 && e.Params[i].Type == p.typ
}
