package gocode

import (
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
	var cases []jen.Code
	for _, leaf := range m.Leaves {
		for _, e := range m.Events {
			rule := leaf.Rules[e.Index]
			for i, arc := range rule.Arcs(leaf) {
				row := []jen.Code{keyed("From", f.api(f.names.State(leaf))), keyed("Event", f.blankEvent(e))}
				if arc.Outcome != "" {
					row = append(row, keyed("Outcome", jen.Lit(arc.Outcome)))
				}
				if arc.To == nil {
					row = append(row, keyed("WantErr", f.fixed("ErrRejected")))
				} else {
					row = append(row, keyed("Want", f.api(f.names.State(arc.To))))
				}
				if i > 0 {
					row = append(row, keyed("Skip", jen.Lit("make "+f.names.Hook(rule.Hook)+" return "+f.names.Outcome(rule.Hook, rule.Hook.Outcomes[i]))))
				}
				cases = append(cases, jen.Values(row...))
			}
		}
	}
	f.template("cases", f.facts(), slots{"Handler": jen.Id(handler), "rows": rows(cases)})
	return f.bytes()
}
