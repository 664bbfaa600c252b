package gocode

import (
	"github.com/dave/jennifer/jen"

	"github.com/fsmgen/fsmgen/gen/gocode/internal/plan"
)

// This file prints the declarations that users read and call: constants, events and hooks.

func printComment(text string) string { return render(comment(text)) }

// printConstants prints a const block, which counts from 1 unless its members have values.
func printConstants(c plan.Constants) string {
	specs := make([]jen.Code, len(c.Members))
	for i, member := range c.Members {
		spec := jen.Id(member.Name)
		if member.Value != "" {
			spec.Id(c.Type).Op("=").Id(member.Value)
		} else if i == 0 {
			spec.Id(c.Type).Op("=").Iota().Op("+").Lit(1)
		}
		specs[i] = documented(member.Doc, spec)
	}
	return render(jen.Const().Defs(specs...))
}

// printMemberships prints the methods that tell whether a state is active.
func printMemberships(stateType string, memberships []plan.Membership) string {
	return render(paragraphs(each(memberships, func(in plan.Membership) jen.Code {
		bits := jen.Id("s")
		if in.Mask != "" {
			bits.Op("&").Id(in.Mask)
		}
		test := bits.Clone().Op("==").Id(in.First)
		if in.First != in.Last {
			test = jen.Id(in.First).Op("<=").Add(bits).Op("&&").Add(bits).Op("<=").Id(in.Last)
		}
		doc := in.Method + " reports whether " + in.Name + " is active in s."
		return documented(doc, jen.Func().Params(jen.Id("s").Id(stateType)).Id(in.Method).Params().Bool().Block(jen.Return(test)))
	})...))
}

func printFields(fields []plan.Var) string { return render(lines(each(fields, variable)...)) }

func variable(v plan.Var) jen.Code { return jen.Id(v.Name).Id(v.Type) }

// printEventFuncs prints each event's constructor, and the reader of its payload if it has one.
func printEventFuncs(eventType string, events []plan.Event) string {
	var funcs []jen.Code
	for _, e := range events {
		funcs = append(funcs, constructor(eventType, e))
		if len(e.Params) > 0 {
			funcs = append(funcs, reader(eventType, e))
		}
	}
	return render(paragraphs(funcs...))
}

func constructor(eventType string, e plan.Event) jen.Code {
	values := []jen.Code{keyed("kind", jen.Id(e.Kind))}
	for _, param := range e.Params {
		values = append(values, keyed(param.Field, jen.Id(param.Name)))
	}
	return documented(e.Doc, jen.Func().Id(e.Constructor).Params(payloadParams(e)...).Id(eventType).Block(
		jen.Return(jen.Id(eventType).Values(values...)),
	))
}

func reader(eventType string, e plan.Event) jen.Code {
	results := append(payloadParams(e), jen.Id("ok").Bool())
	zeros := each(e.Params, func(p plan.Param) jen.Code { return jen.Id(p.Name) })
	values := each(e.Params, func(p plan.Param) jen.Code { return eventField(p.Field) })
	doc := e.Reader + " returns the payload of " + e.Name + ". For any other event, ok is false."
	return documented(doc, jen.Func().Params(jen.Id("ev").Id(eventType)).Id(e.Reader).Params().Params(results...).Block(
		jen.If(jen.Id("ev").Dot("kind").Op("!=").Id(e.Kind)).Block(
			jen.Return(append(zeros, jen.False())...),
		),
		jen.Return(append(values, jen.True())...),
	))
}

func payloadParams(e plan.Event) []jen.Code {
	return each(e.Params, func(p plan.Param) jen.Code { return variable(p.Var) })
}

func eventField(name string) jen.Code { return jen.Id("ev").Dot(name) }

// printHookMethods prints the body of the Hooks interface.
func printHookMethods(hooks []plan.Hook) string {
	return render(paragraphs(each(hooks, func(h plan.Hook) jen.Code { return documented(h.Doc, signature(h)) })...))
}

// printStubs prints a method of the user's handler for each hook.
func printStubs(p *plan.Stubs) string {
	return render(paragraphs(each(p.Methods, func(stub plan.Stub) jen.Code {
		var body []jen.Code
		if len(stub.Returns) > 0 {
			body = append(body, jen.Return(each(stub.Returns, identifier)...))
		}
		return documented(stub.Doc, jen.Func().Params(jen.Id("h").Op("*").Id(p.Handler)).Add(signature(stub.Hook)).Block(body...))
	})...))
}

// signature is a hook's name, parameters and results. gofmt drops the parentheses that the results do not need.
func signature(h plan.Hook) jen.Code {
	return jen.Id(h.Name).Params(each(h.Params, variable)...).Params(each(h.Results, identifier)...)
}
