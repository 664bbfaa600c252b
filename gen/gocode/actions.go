package gocode

import (
	"strconv"
	"strings"

	"github.com/dave/jennifer/jen"

	"github.com/fsmgen/fsmgen/dsl/machine"
)

// call is a hook and the Event fields that it gets, which can differ between events.
type call struct {
	hook   *machine.Hook
	fields string
}

// action is one case of Fire's switch.
type action struct {
	call
	name string
}

const unusedCall = "-"

func (t *table) actionName(rule *machine.Rule, e *machine.Event, crosses bool) string {
	switch {
	case rule.Kind == machine.Ignore:
		return t.ignore
	case rule.Hook == nil && crosses:
		return t.cross
	case rule.Hook == nil:
		return t.move
	}
	var fields []string
	for _, i := range rule.Passed(e) {
		fields = append(fields, t.payload.of[e.Index][i])
	}
	return t.action(call{rule.Hook, strings.Join(fields, " ")}).name
}

func (t *table) action(c call) *action {
	if t.byCall[c] == nil {
		// A hook's Go name never starts with a digit, so a number before it cannot clash.
		ordinal := ""
		if n := len(t.actionsOf[c.hook]); n > 0 {
			ordinal = strconv.Itoa(n + 1)
		}
		a := &action{c, t.names.Fixed("do" + ordinal + t.names.Hook(c.hook))}
		t.byCall[c], t.actions, t.actionsOf[c.hook] = a, append(t.actions, a), append(t.actionsOf[c.hook], a)
	}
	return t.byCall[c]
}

// calls returns the cases of Fire's switch.
func (t *table) calls() jen.Code {
	var cases []jen.Code
	for _, a := range t.actions {
		if a.fields == unusedCall {
			continue
		}
		args := []jen.Code{jen.Id("ctx")}
		for field := range strings.FieldsSeq(a.fields) {
			args = append(args, jen.Id("ev").Dot(field))
		}
		result := jen.Id("m").Dot("hooks").Dot(t.names.Hook(a.hook)).Call(args...)
		body := jen.Err().Op("=").Add(result)
		if a.hook.Kind == machine.ChoiceHook {
			body = jen.List(jen.Id("outcome"), jen.Err()).Op("=").Add(t.fixed("numbered")).Call(result).Line().
				Id("end").Op("=").Id("cell").Dot("branch").Call(jen.Id("outcome"), jen.Lit(len(a.hook.Outcomes)))
		}
		cases = append(cases, jen.Case(jen.Id(a.name)).Block(body))
	}
	return lines(cases)
}
