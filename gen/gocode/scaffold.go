package gocode

import (
	"strconv"
	"strings"

	"github.com/dave/jennifer/jen"

	"github.com/fsmgen/fsmgen/dsl/goname"
	"github.com/fsmgen/fsmgen/dsl/machine"
)

// HookStubs returns a first version of the user's hooks, for package pkg, as methods of handler. Each
// succeeds, with its first outcome.
func HookStubs(m *machine.Machine, home, pkg *goname.Package, handler string) ([]byte, error) {
	f := newFile(m, home, pkg)
	f.template("handler", f.facts(), slots{"Handler": jen.Id(handler)})
	docs := f.hookDocs()
	for _, h := range m.Hooks {
		var body []jen.Code
		switch h.Kind {
		case machine.ArcHook:
			body = append(body, jen.Return(jen.Nil()))
		case machine.ChoiceHook:
			body = append(body, jen.Return(f.api(f.names.Outcome(h, h.Outcomes[0])), jen.Nil()))
		case machine.DurationHook:
			body = append(body, jen.Return(jen.Qual("time", "Minute")))
		case machine.StateHook:
		}
		f.declare(docs[h], jen.Func().Params(jen.Id("h").Op("*").Id(handler)).Add(f.signature(h)).Block(body...))
	}
	return f.bytes()
}

// Cases returns a first version of the user's test table, for package pkg. It
// passes with the hooks of HookStubs, and skips the outcomes that those never choose.
func Cases(m *machine.Machine, home, pkg *goname.Package, handler string) ([]byte, error) {
	f := newFile(m, home, pkg)
	// A name is spelled only if a row has it, or its package would be imported for nothing.
	spelled, laidOut := map[string]string{}, true
	spell := func(key string, code func() *jen.Statement) string {
		if spelled[key] == "" {
			spelled[key] = f.spell(code())
			// A type such as a struct can take several lines, which only gofmt can indent.
			laidOut = laidOut && !strings.Contains(spelled[key], "\n")
		}
		return spelled[key]
	}
	api := func(name string) string { return spell(name, func() *jen.Statement { return f.api(name) }) }
	var cases strings.Builder
	for _, leaf := range m.Leaves {
		for _, e := range m.Events {
			rule := leaf.Rules[e.Index]
			for i, arc := range rule.Arcs(leaf) {
				event := spell(f.names.Event(e), func() *jen.Statement { return f.blankEvent(e) })
				cases.WriteString("\t\t{From: " + api(f.names.State(leaf)) + ", Event: " + event)
				if arc.Outcome != "" {
					cases.WriteString(", Outcome: " + strconv.Quote(arc.Outcome))
				}
				if arc.To == nil {
					cases.WriteString(", WantErr: " + api(f.names.Fixed("ErrRejected")))
				} else {
					cases.WriteString(", Want: " + api(f.names.State(arc.To)))
				}
				if i > 0 {
					cases.WriteString(", Skip: " + strconv.Quote("make "+f.names.Hook(rule.Hook)+" return "+f.names.Outcome(rule.Hook, rule.Hook.Outcomes[i])))
				}
				cases.WriteString("},\n")
			}
		}
	}
	rows := f.manyRows(cases.String(), laidOut)
	f.template("cases", f.facts(), slots{"Handler": jen.Id(handler), "rows": rows})
	return f.bytes()
}
