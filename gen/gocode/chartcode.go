package gocode

import (
	"slices"
	"strconv"

	"github.com/dave/jennifer/jen"

	"github.com/fsmgen/fsmgen/gen/gocode/internal/plan"
)

// This file prints the statements of a statechart that call its hooks. They use the variables of the
// templates that call them: m, ctx, from, to and ev. In Fire, ev is an Event. Elsewhere it is a pointer to one.

// caller spells calls of hooks for one function of the generated code.
type caller struct {
	// event is the expression for the whole Event.
	event string
}

var (
	inFire   = caller{"ev"}
	inMethod = caller{"*ev"}
)

func (c caller) call(call plan.HookCall) jen.Code {
	var args []jen.Code
	for _, arg := range call.Args {
		if arg == plan.WholeEvent {
			arg = c.event
		}
		args = append(args, jen.Id(arg))
	}
	return callHook(call.Method, args...)
}

// refusable calls a hook that returns an error, and runs the statements if there is one.
func (c caller) refusable(call plan.HookCall, refused ...jen.Code) jen.Code {
	return jen.If(jen.Err().Op(":=").Add(c.call(call)), jen.Err().Op("!=").Nil()).Block(refused...)
}

// failure is the error for a step that a hook has refused with err.
func failure(call plan.HookCall) jen.Code {
	return jen.Id("from").Dot("fail").Call(eventField("kind"), jen.Lit(call.Name), jen.Err())
}

// when makes a statement depend on a condition, unless that is "".
func when(condition string, statement jen.Code) jen.Code {
	if condition == "" {
		return statement
	}
	return jen.If(jen.Id(condition)).Block(statement)
}

func assign(variable string, value jen.Code) jen.Code { return jen.Id(variable).Op("=").Add(value) }

// printGuardCases prints the cases that go on to the next rule unless a rule's conditions hold.
func printGuardCases(rules plan.Rules) string {
	cases := make([]jen.Code, len(rules.Guards))
	for i, guard := range rules.Guards {
		var body []jen.Code
		for _, c := range guard.Conditions {
			if c.Call != nil {
				body = append(body,
					assign("holds, err", inMethod.call(*c.Call)),
					jen.If(jen.Err().Op("!=").Nil()).Block(jen.Return(jen.Lit(0), failure(*c.Call))),
				)
			}
			body = append(body, when(c.Fails, jen.Continue()))
		}
		cases[i] = jen.Case(jen.Lit(i + 1)).Block(body...)
	}
	return render(lines(cases...))
}

// printForeseeSwitch prints a switch on the expression guardNumber. Its cases test the conditions
// which need no payload. They return if one fails, and set mayFail if they skip one.
func printForeseeSwitch(rules plan.Rules, guardNumber string) string {
	fails := []jen.Code{jen.False(), jen.True()}
	if rules.AsksGuards() {
		fails = append(fails, jen.Nil())
	}
	branches := make([]branch, len(rules.Guards))
	for i, guard := range rules.Guards {
		var body []jen.Code
		for _, c := range guard.Conditions {
			if c.NeedsPayload() {
				continue
			}
			if c.Call != nil {
				body = append(body,
					assign("holds, err", inMethod.call(*c.Call)),
					when("err != nil", jen.Return(jen.False(), jen.False(), failure(*c.Call))),
				)
			}
			body = append(body, when(c.Fails, jen.Return(fails...)))
		}
		if slices.ContainsFunc(guard.Conditions, plan.Condition.NeedsPayload) {
			body = append(body, assign("mayFail", jen.True()))
		}
		branches[i] = branch{[]string{strconv.Itoa(i + 1)}, body}
	}
	return render(switchOn(jen.Id(guardNumber), branches))
}

// printArcHookCases prints the switch that calls an arc's hook, and sets err and perhaps outcome.
func printArcHookCases(p *plan.Machine) string {
	branches := make([]branch, len(p.Chart.Rules.Hooks))
	for i, hook := range p.Chart.Rules.Hooks {
		statement := assign("err", inMethod.call(hook.HookCall))
		if hook.HasOutcomes {
			statement = assign("outcome, err", jen.Id(p.Names["fsmNumbered"]).Call(inMethod.call(hook.HookCall)))
		}
		branches[i] = branch{[]string{strconv.Itoa(i + 1)}, []jen.Code{statement}}
	}
	return render(switchOn(jen.Id("rule.hook"), branches))
}

func returnIfRefused(call plan.HookCall) jen.Code {
	return inMethod.refusable(call, jen.Return(failure(call)))
}

// switchOnNode runs the hooks of the node n.
func switchOnNode(states []plan.StateHooks, statement func(plan.HookCall) jen.Code) string {
	branches := make([]branch, len(states))
	for i, s := range states {
		branches[i] = branch{[]string{s.Node}, each(s.Calls, statement)}
	}
	return render(switchOn(jen.Id("n"), branches))
}

func printStateHooks(states []plan.StateHooks) string { return switchOnNode(states, inMethod.call) }

func printRefusingHooks(states []plan.StateHooks) string {
	return switchOnNode(states, returnIfRefused)
}

func printBeforeEach(states []plan.StateHooks) string {
	return render(lines(each(states, func(s plan.StateHooks) jen.Code {
		return jen.If(jen.Id("m.stepsIn").Call(jen.Id(s.Node))).Block(each(s.Calls, returnIfRefused)...)
	})...))
}

func printGetters(eventType string, getters []plan.Getter) string {
	return render(paragraphs(each(getters, func(g plan.Getter) jen.Code {
		cases := each(g.Cases, func(c plan.GetterCase) jen.Code {
			return branch{c.Kinds, []jen.Code{jen.Return(eventField(c.Field))}}.asCase()
		})
		cases = append(cases, jen.Default().Block(jen.Return(eventField(g.Default))))
		doc := g.Method + " returns the parameter " + g.Param + ", which events keep in different fields."
		return documented(doc, jen.Func().Params(jen.Id("ev").Op("*").Id(eventType)).Id(g.Method).Params().Id(g.Type).Block(
			jen.Switch(eventField("kind")).Block(cases...),
		))
	})...))
}

// printRecalls prints a method for each history, which returns the bits that it decides.
func printRecalls(p *plan.Machine) string {
	return render(paragraphs(each(p.Chart.History.Recalls, func(r *plan.Recall) jen.Code {
		name := "recall" + strconv.Itoa(r.Number)
		head := jen.Func().Params(jen.Id("m").Op("*").Id(p.Names["Machine"])).Id(name).Params(jen.Id("within").Id(p.Names["fsmNode"])).Id(p.Names["State"])
		return documented(name+" is recall for `"+r.Comment+"`.", head.Block(recallBody(r)...))
	})...))
}

func recallBody(r *plan.Recall) []jen.Code {
	if r.Union != nil {
		return []jen.Code{jen.Return(either(each(r.Union, recallCall)...))}
	}
	body := []jen.Code{
		jen.Id("last").Op(":=").Id("m.history").Index(jen.Lit(r.Index)),
		when("within < "+r.Parent+" && "+r.IsActive, assign("last", jen.Id("m.state"))),
		when("last == 0", jen.Return(destination(r.Fallback))),
	}
	for _, child := range r.Children {
		body = append(body, when(child.Condition, jen.Return(destination(child.Destination))))
	}
	if r.Keep == "" {
		return append(body, jen.Return(jen.Id("last")))
	}
	return append(body, jen.Return(jen.Id("last").Op("&").Id(r.Keep)))
}

func recallCall(number int) jen.Code {
	return jen.Id("m.recall" + strconv.Itoa(number)).Call(jen.Id("within"))
}

func destination(d plan.Destination) jen.Code {
	var parts []jen.Code
	if d.Bits != "" {
		parts = append(parts, jen.Id(d.Bits))
	}
	if d.Recall != 0 {
		parts = append(parts, recallCall(d.Recall))
	}
	return either(parts...)
}

// either joins bits with |.
func either(parts ...jen.Code) jen.Code { return jen.Custom(jen.Options{Separator: " | "}, parts...) }

// switchOnJob runs the statements that body returns for the job of the variable run.
func switchOnJob(jobs []plan.Job, body func(plan.Job) []jen.Code) string {
	var branches []branch
	for i, job := range jobs {
		if statements := body(job); statements != nil {
			branches = append(branches, branch{[]string{strconv.Itoa(i)}, statements})
		}
	}
	switch {
	case branches == nil:
		return ""
	case len(jobs) == 1:
		return render(lines(branches[0].body...))
	}
	return render(switchOn(jen.Id("run.job"), branches))
}

// printJobArgs prints the statements that keep what a job asks for in its run.
func printJobArgs(p *plan.Machine) string {
	return switchOnJob(p.Chart.Jobs, func(job plan.Job) (body []jen.Code) {
		if job.KeepsFrom {
			body = append(body, assign("run.from", jen.Id("from")))
		}
		if job.KeepsTo {
			body = append(body, assign("run.to", jen.Id("m.state")))
		}
		if job.KeepsEvent {
			body = append(body, assign("run.event", jen.Id("ev.untagged()")))
		}
		if job.Params == nil {
			return body
		}
		fields := each(job.Params, func(param plan.JobParam) jen.Code { return keyed(param.Field, jen.Id(param.Value)) })
		return append(body, assign("run.args", jen.Id(p.Names["Event"]).Values(fields...)))
	})
}

func printJobCalls(jobs []plan.Job) string {
	return switchOnJob(jobs, func(job plan.Job) []jen.Code {
		call := jen.Id("hooks").Dot(job.Call.Method).Call(each(append([]string{"ctx"}, job.Call.Args...), identifier)...)
		return []jen.Code{assign("result", jen.Id(job.Constructor).Call(call))}
	})
}

func printJobFailures(jobs []plan.Job) string {
	return switchOnJob(jobs, func(job plan.Job) []jen.Code {
		return []jen.Code{assign("result.kind", jen.Id(job.Kind)), assign("result."+job.ErrorField, jen.Err())}
	})
}
