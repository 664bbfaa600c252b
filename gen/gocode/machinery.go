package gocode

import (
	"strconv"

	"github.com/dave/jennifer/jen"

	"github.com/fsmgen/fsmgen/gen/gocode/internal/plan"
)

// This file prints the parts of the machinery that differ between machines. They use the variables
// of the templates that call them: m, ctx and ev everywhere, and cell, end, outcome and err in Fire.

// printDispatch prints the switch in Fire that runs a cell's action. No case returns, since
// the compiler makes Fire's defer cheap only while the function has few return statements.
func printDispatch(p *plan.Machine) string {
	action := jen.Id("cell").Dot("do")
	if p.Table.ByEvent == nil {
		// The empty case puts these actions in the jump table, which saves a branch that is hard to predict.
		hookless := branch{constants: []string{p.Names["fsmIgnore"], p.Names["fsmMove"], p.Names["fsmCross"]}}
		return render(switchOn(action, append([]branch{hookless}, actionBranches(p, p.Table.Actions)...)))
	}
	var events []branch
	for _, group := range p.Table.ByEvent {
		body := choose(action, actionBranches(p, group.Actions), group.Complete)
		events = append(events, branch{[]string{group.Kind}, body})
	}
	return render(lines(choose(eventField("kind"), events, p.Table.AlwaysCallsHooks())...))
}

// choose returns the statements that run the branch for a value. If one branch always matches, the last
// becomes the default. Then every path calls a hook, and the compiler reloads no registers after the calls.
func choose(value jen.Code, branches []branch, alwaysMatches bool) []jen.Code {
	if !alwaysMatches {
		return []jen.Code{switchOn(value, branches)}
	}
	last := branches[len(branches)-1]
	if len(branches) == 1 {
		return last.body
	}
	cases := each(branches[:len(branches)-1], branch.asCase)
	cases = append(cases, jen.Default().Block(append([]jen.Code{comment("This is " + last.constants[0] + ".")}, last.body...)...))
	return []jen.Code{jen.Switch(value).Block(cases...)}
}

func actionBranches(p *plan.Machine, actions []*plan.Action) []branch {
	branches := make([]branch, len(actions))
	for i, action := range actions {
		branches[i] = branch{[]string{action.Name}, caseBody(p, action)}
	}
	return branches
}

func caseBody(p *plan.Machine, action *plan.Action) []jen.Code {
	crossing := inlinedHooks(action)
	if action.Call == nil {
		return crossing
	}
	call := callHook(action.Call.Method, each(action.Call.Args, eventField)...)
	if outcomes := len(action.Call.Outcomes); outcomes > 0 {
		return []jen.Code{
			jen.List(jen.Id("outcome"), jen.Err()).Op("=").Id(p.Names["fsmNumbered"]).Call(call),
			jen.Id("end").Op("=").Id("cell").Dot("branch").Call(jen.Id("outcome"), jen.Lit(outcomes)),
		}
	}
	body := []jen.Code{jen.Err().Op("=").Add(call)}
	if crossing != nil {
		body = append(body, jen.If(jen.Err().Op("==").Nil()).Block(crossing...))
	}
	return body
}

// inlinedHooks returns the statements that run an action's exit and enter hooks, or nil if it has none.
func inlinedHooks(action *plan.Action) []jen.Code {
	if len(action.Exits)+len(action.Enters) == 0 {
		return nil
	}
	body := []jen.Code{jen.Id("m").Dot("target").Op("=").Id("cell").Dot("to")}
	body = append(body, callHooks(action.Exits)...)
	if len(action.Enters) > 0 {
		// Fire sets the state after the switch, but enter hooks must see it already.
		body = append(body, jen.Id("m").Dot("state").Op("=").Id("cell").Dot("to"))
	}
	return append(body, callHooks(action.Enters)...)
}

func callHook(method string, args ...jen.Code) jen.Code {
	return jen.Id("m").Dot("hooks").Dot(method).Call(append([]jen.Code{jen.Id("ctx")}, args...)...)
}

func callHooks(methods []string) []jen.Code {
	return each(methods, func(method string) jen.Code { return callHook(method) })
}

func printHookCalls(methods []string) string { return render(lines(callHooks(methods)...)) }

func printActionNames(actions []*plan.Action) string {
	return render(lines(each(actions, func(action *plan.Action) jen.Code { return jen.Id(action.Name) })...))
}

// printActionHooks prints the hook and outcomes of each action that calls an arc's hook.
func printActionHooks(actions []*plan.Action) string {
	var items []jen.Code
	for _, action := range actions {
		if action.Call == nil {
			continue
		}
		fields := []jen.Code{keyed("hook", jen.Lit(action.Call.Hook))}
		if len(action.Call.Outcomes) > 0 {
			fields = append(fields, keyed("outcomes", jen.Index().String().Values(each(action.Call.Outcomes, stringLiteral)...)))
		}
		items = append(items, keyed(action.Name, jen.Values(fields...)))
	}
	return render(rows(items))
}

func printSequenceCases(cases []plan.SequenceCase) string {
	return render(lines(each(cases, func(c plan.SequenceCase) jen.Code {
		return jen.Case(jen.Lit(c.Number)).Block(callHooks(c.Hooks)...)
	})...))
}

func printSequencePairs(pairs []plan.SequencePair) string {
	return render(rows(each(pairs, func(pair plan.SequencePair) jen.Code {
		return numbered(pair.Number, jen.Values(jen.Lit(pair.First), jen.Lit(pair.Second)))
	})))
}

func printTimeouts(p *plan.Machine) string {
	return render(rows(each(p.Timeouts.List, func(t plan.Timeout) jen.Code {
		fields := []jen.Code{keyed("name", jen.Lit(t.Name)), keyed("fire", jen.Id(t.Kind))}
		if t.Hook != "" {
			fields = append(fields, keyed("ask", durationHook(p, t)))
		} else {
			fields = append(fields, keyed("after", untypedInt(t.Count).Op("*").Id(t.Unit)))
		}
		if t.Outer > 0 && p.Chart == nil {
			fields = append(fields, keyed("outer", jen.Lit(t.Outer)))
		}
		return numbered(t.Number, jen.Values(fields...))
	})))
}

// durationHook is the function that calls a time-out's hook.
func durationHook(p *plan.Machine, t plan.Timeout) jen.Code {
	if !p.Uses.DurationArgs {
		return jen.Id(p.Names["Hooks"]).Dot(t.Hook)
	}
	step := "step"
	if t.Args == nil {
		step = "_"
	}
	params := []jen.Code{jen.Id("h").Id(p.Names["Hooks"]), jen.Id("ctx").Id(p.Standard["context"].Name).Dot("Context"), jen.Id(step).Id(p.Names["Step"])}
	call := jen.Id("h").Dot(t.Hook).Call(each(append([]string{"ctx"}, t.Args...), identifier)...)
	return jen.Func().Params(params...).Id(p.Standard["time"].Name).Dot("Duration").Values(jen.Return(call))
}

// untypedInt is a literal without the conversion that jen.Lit puts around an int64.
func untypedInt(n int64) *jen.Statement { return jen.Id(strconv.FormatInt(n, 10)) }

func printChains(chains []plan.Chain) string {
	return render(rows(each(chains, func(c plan.Chain) jen.Code { return keyed(c.State, jen.Lit(c.Innermost)) })))
}

func printStoredNames(members []plan.Member) string {
	return render(rows(each(members, func(m plan.Member) jen.Code { return keyed(m.Name, jen.Lit(m.Stored[0])) })))
}

// printParseCases prints the cases that turn a stored name, current or earlier, into its constant.
func printParseCases(members []plan.Member) string {
	return render(lines(each(members, func(m plan.Member) jen.Code {
		return jen.Case(each(m.Stored, stringLiteral)...).Block(jen.Return(jen.Id(m.Name), jen.Nil()))
	})...))
}

// printSet prints an array of booleans that is true at each of the constants.
func printSet(constants []string) string {
	return render(rows(each(constants, func(constant string) jen.Code { return keyed(constant, jen.True()) })))
}

func printFieldPointers(fields []plan.Var) string {
	return render(rows(each(fields, func(field plan.Var) jen.Code { return jen.Op("&").Add(eventField(field.Name)) })))
}

// printParamFields prints the parameters of each event that has any, each with the index of its field.
func printParamFields(events []plan.Event) string {
	var items []jen.Code
	for _, e := range events {
		if len(e.Params) == 0 {
			continue
		}
		params := each(e.Params, func(p plan.Param) jen.Code { return jen.Values(jen.Lit(p.Key), jen.Lit(p.FieldIndex)) })
		items = append(items, keyed(e.Kind, jen.Values(params...)))
	}
	return render(rows(items))
}

func printParents(parents []plan.Parent) string {
	return render(rows(each(parents, func(p plan.Parent) jen.Code {
		return jen.Values(jen.Lit(p.Stored), jen.Id(p.First), jen.Id(p.Last), jen.Lit(p.Depth))
	})))
}

func printReentries(events []plan.Reentries) string {
	return render(rows(each(events, func(event plan.Reentries) jen.Code {
		return keyed(event.Kind, rows(each(event.Arcs, func(arc *plan.Reentry) jen.Code {
			return jen.Values(jen.Id(arc.First), jen.Id(arc.Last), jen.Lit(arc.Outcome), jen.Lit(arc.Depth))
		})))
	})))
}

// printSnippets prints the test driver's strings of code, keyed by State or Kind.
func printSnippets(snippets []plan.Snippet) string {
	return render(rows(each(snippets, func(s plan.Snippet) jen.Code { return keyed(s.Constant, jen.Lit(s.Code)) })))
}
