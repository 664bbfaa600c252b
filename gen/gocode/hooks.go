package gocode

import (
	"strings"

	"github.com/dave/jennifer/jen"

	"github.com/fsmgen/fsmgen/dsl/machine"
)

func (f *file) hooks(t *table) {
	docs := f.hookDocs()
	var methods []jen.Code
	for i, h := range f.m.Hooks {
		if i > 0 {
			methods = append(methods, jen.Empty())
		}
		methods = append(methods, docs[h].Add(f.signature(h)))
	}
	name := f.names.Fixed("Hooks")
	f.declare(comment(name+" is the code that "+f.m.Name+" runs. Hooks get the context given to Fire. An\n"+
		"error from an arc's hook leaves the state as it was, and Fire returns it wrapped."),
		jen.Type().Id(name).Interface(methods...))
	for _, h := range f.m.Hooks {
		if h.Kind == machine.ChoiceHook {
			f.outcomeType(h, t)
		}
	}
}

// signature is a hook's name, parameters and results.
func (f *file) signature(h *machine.Hook) *jen.Statement {
	params := append([]jen.Code{jen.Id("ctx").Qual("context", "Context")}, f.params(h.Params)...)
	method := jen.Id(f.names.Hook(h)).Params(params...)
	switch h.Kind {
	case machine.ArcHook:
		method.Error()
	case machine.ChoiceHook:
		method.Params(f.api(f.names.OutcomeType(h)), jen.Error())
	case machine.DurationHook:
		method.Qual("time", "Duration")
	case machine.StateHook:
	}
	return method
}

// hookDocs returns each hook's comment, which lists all that calls it.
func (f *file) hookDocs() map[*machine.Hook]*jen.Statement {
	callers := map[*machine.Hook][]string{}
	add := func(h *machine.Hook, caller, doc string) {
		if doc != "" {
			caller += ". " + doc
		}
		callers[h] = append(callers[h], listItem(caller))
	}
	for _, s := range f.m.Scopes() {
		for _, use := range s.Enter {
			add(use.Hook, "entering "+s.Name, use.Doc)
		}
		for _, use := range s.Exit {
			add(use.Hook, "leaving "+s.Name, use.Doc)
		}
		for _, t := range s.Timeouts {
			if t.Hook != nil {
				add(t.Hook, "starting the time-out of "+s.Name+" that fires "+t.Event.Name, t.Doc)
			}
		}
	}
	for _, use := range f.arcUses() {
		add(use.rule.Hook, use.String(), use.doc)
	}
	docs := make(map[*machine.Hook]*jen.Statement, len(f.m.Hooks))
	for _, h := range f.m.Hooks {
		lead := " is called for:\n"
		if len(callers[h]) == 0 {
			lead = " is named only by rules that never apply."
		}
		docs[h] = comment(f.names.Hook(h) + lead + strings.Join(callers[h], "\n"))
	}
	return docs
}

// arcUse is a rule with a hook, and the leaves in which it decides the same events.
type arcUse struct {
	rule   *machine.Rule
	events string
	leaves []*machine.State
	doc    string
}

func (u *arcUse) String() string {
	return strings.Join(machine.Names(u.leaves), ", ") + " on " + u.events + " " + u.rule.Written()
}

func (f *file) arcUses() (uses []*arcUse) {
	type key struct {
		rule   *machine.Rule
		events string
	}
	known, documented := map[key]*arcUse{}, map[*machine.Rule]bool{}
	for _, leaf := range f.m.Leaves {
		for _, d := range f.m.Decisions(leaf) {
			if d.Rule.Hook == nil {
				continue
			}
			k := key{d.Rule, strings.Join(machine.Names(d.Events), ", ")}
			if known[k] == nil {
				known[k] = &arcUse{rule: d.Rule, events: k.events}
				if uses = append(uses, known[k]); !documented[d.Rule] {
					known[k].doc, documented[d.Rule] = d.Rule.Doc, true
				}
			}
			known[k].leaves = append(known[k].leaves, leaf)
		}
	}
	return uses
}

func (f *file) outcomeType(h *machine.Hook, t *table) {
	typeName := f.names.OutcomeType(h)
	var members []member
	for _, outcome := range h.Outcomes {
		name := f.names.Outcome(h, outcome)
		members = append(members, member{name: name, doc: docFor(outcome, name, "")})
	}
	f.declare(comment(typeName+" is what "+f.names.Hook(h)+" chooses. The zero value is no outcome."),
		jen.Type().Id(typeName).Add(uintFor(len(members))))
	f.Add(constants("The outcomes of "+f.names.Hook(h)+".", typeName, members)).Line()
	f.declare(comment("String returns the outcome's name."),
		jen.Func().Params(jen.Id("o").Id(typeName)).Id("String").Params().String().
			Block(jen.Return(jen.Id(t.actionsOf[h][0].name).Dot("outcomeName").Call(jen.Int().Call(jen.Id("o"))))))
}
