package gocode

import (
	"slices"
	"strconv"

	"github.com/dave/jennifer/jen"

	"github.com/fsmgen/fsmgen/gen/gocode/internal/plan"
)

// This file prints the switch in a statechart's Fire. A case sets Fire's variable to if it has taken an arc, or chosen if
// it leaves the rule in m.arcs to the general way. If it ignores or refuses the event, it jumps to the label declined.
// None returns, since the compiler makes Fire's defer cheap only while the function has few return statements.

// quickCode is the switch of one machine.
type quickCode struct {
	Switch string
	// Declines is set if the switch uses the label declined. Go allows no label that is unused.
	Declines bool
}

// quickPrinter prints a quickCode.
type quickPrinter struct {
	*plan.Machine
	declines bool
}

func printQuickSwitch(p *plan.Machine) quickCode {
	q := &quickPrinter{Machine: p}
	var events []branch
	for _, event := range p.Chart.Quick.Events {
		events = append(events, branch{[]string{event.Kind}, []jen.Code{q.switches(event.Switches)}})
	}
	return quickCode{render(switchOrDefault(eventField("kind"), events, nil)), q.declines}
}

// decline prints the jump that ends a step without an arc. Fire then returns its variable failure.
func (q *quickPrinter) decline() jen.Code {
	q.declines = true
	return jen.Goto().Id("declined")
}

// switchOrDefault is always a switch, so that its cases can use break. Linters want a default beside a single case.
func switchOrDefault(value jen.Code, branches []branch, otherwise []jen.Code) jen.Code {
	cases := each(branches, branch.asCase)
	if otherwise != nil || len(branches) == 1 {
		cases = append(cases, jen.Default().Block(otherwise...))
	}
	return jen.Switch(value).Block(cases...)
}

// stateBits is the old state, or its bits in a mask.
func stateBits(mask string) jen.Code {
	if mask == "" {
		return jen.Id("from")
	}
	return jen.Id("from").Op("&").Id(mask)
}

// switches prints each switch as the default of the one before.
func (q *quickPrinter) switches(switches []plan.QuickSwitch) jen.Code {
	var branches []branch
	for _, c := range switches[0].Cases {
		if c.Joint != nil {
			branches = append(branches, branch{c.Values, q.joint(c.Joint)})
			continue
		}
		var body []jen.Code
		for _, rule := range c.Rules {
			body = append(body, q.rule(rule)...)
		}
		branches = append(branches, branch{c.Values, body})
	}
	var rest []jen.Code
	if len(switches) > 1 {
		rest = []jen.Code{q.switches(switches[1:])}
	}
	return switchOrDefault(stateBits(switches[0].Mask), branches, rest)
}

// rule prints a rule inside its conditions. If they do not hold, the code after it runs.
func (q *quickPrinter) rule(rule plan.QuickRule) []jen.Code {
	body := q.applied(rule)
	if rule.Conditions != nil && !rule.Ignores && !rule.Rejects {
		body = append(body, jen.Break())
	}
	for _, c := range slices.Backward(rule.Conditions) {
		body = []jen.Code{jen.If(jen.Id(c.Holds)).Block(body...)}
		if c.Call != nil {
			body = append([]jen.Code{assign("holds, err", inFire.call(*c.Call)), q.declineIfFailed(*c.Call)}, body...)
		}
	}
	return body
}

func (q *quickPrinter) declineIfFailed(call plan.HookCall) jen.Code {
	return jen.If(jen.Err().Op("!=").Nil()).Block(assign("failure", failure(call)), q.decline())
}

// applied prints what a rule does once its conditions hold.
func (q *quickPrinter) applied(rule plan.QuickRule) []jen.Code {
	switch {
	case rule.Ignores:
		return []jen.Code{q.decline()}
	case rule.Rejects:
		return []jen.Code{assign("failure", jen.Id(q.Names["fsmRejection"]).Call(jen.Id("from"), eventField("kind"), jen.Lit(rule.Reason))), q.decline()}
	case rule.Arc != nil:
		return q.arc(rule, rule.Arc)
	case rule.Choice == nil:
		return append(q.keepArc(rule, rule.Number), assign("chosen", jen.True()))
	}
	var branches []branch
	for i, arc := range rule.Branches {
		if arc != nil {
			branches = append(branches, branch{[]string{strconv.Itoa(i + 1)}, q.arc(rule, arc)})
		}
	}
	others := append(q.keepArc(rule, rule.Number),
		jen.Id("failure = m.arcs[0].endAt(outcome, from, ev.kind)"),
		when("failure != nil", q.decline()),
		assign("chosen", jen.True()),
	)
	return []jen.Code{
		jen.Id("outcome, err").Op(":=").Id(q.Names["fsmNumbered"]).Call(inFire.call(*rule.Choice)),
		q.declineIfFailed(*rule.Choice),
		switchOrDefault(jen.Id("outcome"), branches, others),
	}
}

// keepArc prints the statements that make one arc that of the step.
func (q *quickPrinter) keepArc(rule plan.QuickRule, end int) []jen.Code {
	body := []jen.Code{assign("m.arcs[0]", jen.Id(q.Names["fsmTaken"]).Values(jen.Id(rule.Row), jen.Lit(rule.Number), jen.Lit(end)))}
	if q.Uses.Regions {
		body = append(body, assign("m.arcCount", jen.Lit(1)))
	}
	return body
}

func (q *quickPrinter) arc(rule plan.QuickRule, arc *plan.QuickArc) []jen.Code {
	body := append(q.keepArc(rule, arc.End), assign("to", jen.Id(arc.To)))
	body = append(body, each(arc.Refusing, q.declineIfRefused)...)
	for _, record := range arc.Records {
		body = append(body, when(record.When, jen.Id("m.history").Index(jen.Lit(record.Index)).Op("=").Id("from")))
	}
	return append(body, crossing(each(arc.Exits, callInFire), each(arc.Enters, callInFire))...)
}

func callInFire(call plan.HookCall) jen.Code { return when(call.When, inFire.call(call)) }

func (q *quickPrinter) declineIfRefused(call plan.HookCall) jen.Code {
	return when(call.When, inFire.refusable(call, assign("failure", failure(call)), q.decline()))
}

// crossing prints the exit hooks and the enter hooks, with the change of state between them.
func crossing(exits, enters []jen.Code) []jen.Code {
	var body []jen.Code
	if len(exits)+len(enters) > 0 {
		body = append(body, assign("m.target", jen.Id("to")))
	}
	body = append(body, exits...)
	if len(enters) > 0 {
		// Fire sets the state after the switch, but enter hooks must see it already.
		body = append(body, assign("m.state", jen.Id("to")))
	}
	return append(body, enters...)
}

func (q *quickPrinter) joint(joint *plan.Joint) []jen.Code {
	body := []jen.Code{jen.Id("joint").Op(":=").Id(q.Names["fsmJoint"]).Values(keyed("to", jen.Id("from")))}
	for i, region := range joint.Regions {
		arc := jen.Id("m.arcs").Index(jen.Lit(i))
		body = append(body, arc.Clone().Dot("lookUp").Call(jen.Id(region.Row), eventField("kind")))
		if region.HasGuards || region.Rejects {
			body = append(body, assign("failure", jen.Id("m.decideInRegion").Call(jen.Id("ctx"), jen.Op("&").Add(arc), jen.Id("ev"))), when("failure != nil", q.decline()))
		}
		body = append(body, assign("joint", jen.Id("joint.with").Call(arc.Clone().Dot("rule"))))
	}
	body = append(body,
		jen.If(jen.Id("joint.actions").Op("<").Id(q.Names["fsmMove"])).Block(
			when("joint.actions == "+q.Names["fsmIgnore"], q.decline()),
			jen.Break(),
		),
		assign("m.arcCount", jen.Lit(len(joint.Regions))),
		assign("to", jen.Id("joint.to")),
	)
	for _, s := range joint.Refusing {
		body = append(body, jointSwitch(s, q.declineIfRefused))
	}
	body = append(body, each(joint.BeforeEach, q.declineIfRefused)...)
	calls := func(s plan.JointSwitch) jen.Code { return jointSwitch(s, callInFire) }
	return append(body, crossing(each(joint.Exits, calls), each(joint.Enters, calls))...)
}

func jointSwitch(s plan.JointSwitch, statement func(plan.HookCall) jen.Code) jen.Code {
	branches := make([]branch, len(s.Cases))
	for i, c := range s.Cases {
		branches[i] = branch{[]string{c.Value}, each(c.Calls, statement)}
	}
	return switchOrDefault(stateBits(s.Mask), branches, nil)
}
