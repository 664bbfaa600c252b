package diff

import (
	"fmt"
	"slices"
	"strings"

	"github.com/fsmgen/fsmgen/dsl/machine"
)

// noEvent stands in for the event of an always rule, which has no payload.
var noEvent = &machine.Event{}

// hookCall is a call that a rule makes, to its hook or to a guard, for one of the rule's events.
type hookCall struct {
	call  *machine.Call
	event *machine.Event
}

// hookCalls returns the calls that a chain of rules can make for an event, which is nil for always rules.
func hookCalls(chain []*machine.Rule, e *machine.Event) []hookCall {
	if e == nil {
		e = noEvent
	}
	var calls []hookCall
	add := func(call *machine.Call) {
		if call.Hook != nil && len(call.Hook.Params) > 0 {
			calls = append(calls, hookCall{call: call, event: e})
		}
	}
	for _, rule := range chain {
		for i := range rule.If {
			add(&rule.If[i].Call)
		}
		add(&rule.Call)
	}
	return calls
}

// params returns what the hook receives, in the order in which it receives it.
func (h hookCall) params() []machine.Param {
	if h.call.Args == nil {
		return h.event.Params
	}
	return namedParams(*h.call)
}

// namedParams returns the arguments in a call's parentheses, with their types.
func namedParams(call machine.Call) []machine.Param {
	params := make([]machine.Param, len(call.Args))
	for i, arg := range call.Args {
		params[i] = machine.Param{Name: arg.Name, Type: call.Hook.Params[i].Type}
	}
	return params
}

// compareCalls describes each way in which a hook or guard of a pair would now mistake one argument for another.
func (c *comparison) compareCalls(old, updated []hookCall) (mistakes []string) {
	for _, now := range updated {
		var texts []string
		for _, was := range old {
			if was.call.Hook.Name == now.call.Hook.Name {
				texts = append(texts, c.compareArguments(was, now))
			}
		}
		mistakes = appendIfAllDiffer(mistakes, texts)
	}
	return mistakes
}

// compareArguments describes how a hook would now mistake one argument for another, or returns "".
func (c *comparison) compareArguments(was, now hookCall) string {
	calls := [2]hookCall{was, now}
	text, known := c.arguments[calls]
	if !known {
		text = describeMistake(now.call.Hook, was.params(), now.params(), renamesBetween(was.event, now.event))
		c.arguments[calls] = text
	}
	return text
}

// compareStateArguments is compareCalls for the enter hooks, exit hooks, before hooks or jobs of a state.
func (c *comparison) compareStateArguments(old, updated []*machine.HookUse) (mistakes []string) {
	isRenamed := func(old, updated machine.Param) bool { return c.renamedParams[[2]string{old.Name, updated.Name}] }
	for _, now := range updated {
		var texts []string
		for _, was := range old {
			if was.Hook.Name == now.Hook.Name {
				texts = append(texts, describeMistake(now.Hook, namedParams(was.Call), namedParams(now.Call), isRenamed))
			}
		}
		mistakes = appendIfAllDiffer(mistakes, texts)
	}
	return mistakes
}

// appendIfAllDiffer takes the results of comparing one new call with each old call of the same hook. If any is
// empty, the call has at most moved, and there is no mistake to append.
func appendIfAllDiffer(mistakes, results []string) []string {
	if results == nil || slices.Contains(results, "") {
		return mistakes
	}
	return append(mistakes, results[0])
}

func describeMistake(hook *machine.Hook, before, after []machine.Param, isRenamed renames) string {
	if !mayConfuse(before, after, isRenamed) {
		return ""
	}
	return fmt.Sprintf("%s now gets (%s), not (%s), which the compiler cannot tell apart", hook.Name, paramNames(after), paramNames(before))
}

// spellCall spells a rule's call of its hook or of a guard. It has no argument list if the hook gets all the
// event's parameters in order, whether or not the rule lists them.
func spellCall(call machine.Call, e *machine.Event) string {
	if e == nil {
		e = noEvent
	}
	passed := call.Passed(e)
	inOrder := len(passed) == len(e.Params)
	for position, param := range passed {
		inOrder = inOrder && param == position
	}
	if inOrder {
		return call.Hook.Name
	}
	return call.String()
}

// spellUse spells the call of a state's hook or job, to which empty parentheses make no difference.
func spellUse(use *machine.HookUse) string { return strings.TrimSuffix(use.String(), "()") }
