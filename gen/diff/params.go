package diff

import (
	"fmt"
	"slices"
	"strings"

	"github.com/fsmgen/fsmgen/dsl/machine"
)

// comparePayloads notes the changes of an event's parameters. Go passes them by position, and JSON by name.
func (c *comparison) comparePayloads(was, now *machine.Event) {
	before, after := payload(was), payload(now)
	if before == after {
		return
	}
	text := fmt.Sprintf("event %s now carries (%s), not (%s)", now.Name, after, before)
	if misplaces(was.Params, now.Params, was, now) {
		c.note(true, "%s; the compiler cannot tell callers that the order has changed", text)
	} else {
		c.note(false, "%s", text)
	}
	if !takesSameArguments(was.Params, now.Params) {
		return
	}
	for i, old := range was.Params {
		if isRenamed(old, now.Params[i], was, now) {
			c.note(true, "event %s: parameter %s is now %s, so JSON that has %[2]q is no longer read", now.Name, old.Name, now.Params[i].Name)
		}
	}
}

// hookCall is a rule with a hook, and one of the rule's events.
type hookCall struct {
	rule  *machine.Rule
	event *machine.Event
}

func (h hookCall) params() []machine.Param {
	var params []machine.Param
	for _, i := range h.rule.Passed(h.event) {
		params = append(params, h.event.Params[i])
	}
	return params
}

// compareArguments describes how a hook would now mistake one argument for another, or returns "".
func (c *comparison) compareArguments(was, now hookCall) string {
	if was.rule.Hook == nil || now.rule.Hook == nil || was.rule.Hook.Name != now.rule.Hook.Name || len(now.rule.Hook.Params) == 0 {
		return ""
	}
	calls := [2]hookCall{was, now}
	text, known := c.arguments[calls]
	if known {
		return text
	}
	before, after := was.params(), now.params()
	if misplaces(before, after, was.event, now.event) {
		text = fmt.Sprintf("%s now gets (%s), not (%s), which the compiler cannot tell apart", now.rule.Hook.Name, paramNames(after), paramNames(before))
	}
	c.arguments[calls] = text
	return text
}

// misplaces reports whether code written for the old list could take one parameter for another, with no error from the compiler.
// The lists are all or some of the parameters of the events was and now.
func misplaces(old, updated []machine.Param, was, now *machine.Event) bool {
	if slices.EqualFunc(old, updated, func(a, b machine.Param) bool { return a.Name == b.Name }) {
		return false
	}
	if takesSameArguments(old, updated) {
		for i := range old {
			if old[i].Name != updated[i].Name && !isRenamed(old[i], updated[i], was, now) {
				return true
			}
		}
	}
	// The compiler may report some other change to the list, but that does not point to two parameters that have swapped.
	places := make([]int, len(old))
	for i, p := range old {
		places[i] = indexOf(updated, p.Name)
		for j := range i {
			if places[i] >= 0 && places[j] > places[i] && interchangeable(old[j].Type, p.Type) {
				return true
			}
		}
	}
	return false
}

// isRenamed reports whether a parameter that the event has lost stands in the place of one that it has gained.
func isRenamed(old, updated machine.Param, was, now *machine.Event) bool {
	return indexOf(now.Params, old.Name) < 0 && indexOf(was.Params, updated.Name) < 0
}

func indexOf(params []machine.Param, name string) int {
	return slices.IndexFunc(params, func(p machine.Param) bool { return p.Name == name })
}

func takesSameArguments(old, updated []machine.Param) bool {
	return slices.EqualFunc(old, updated, func(a, b machine.Param) bool { return interchangeable(a.Type, b.Type) })
}

// interchangeable reports whether one argument can fit both types. A constant fits every kind of number, and any takes all.
func interchangeable(a, b *machine.Type) bool {
	if a.Zero == "0" && b.Zero == "0" {
		return true
	}
	first, second := spell(a), spell(b)
	isAny := func(text string) bool { return text == "any" || text == "interface{}" }
	return first == second || isAny(first) || isAny(second)
}

func paramNames(params []machine.Param) string {
	names := make([]string, len(params))
	for i, p := range params {
		names[i] = p.Name
	}
	return strings.Join(names, ", ")
}

func payload(e *machine.Event) string {
	params := make([]string, len(e.Params))
	for i, p := range e.Params {
		params[i] = p.Name + " " + spell(p.Type)
	}
	return strings.Join(params, ", ")
}

// spell names packages by path, since an alias is only layout.
func spell(t *machine.Type) string {
	var text strings.Builder
	for _, part := range t.Parts {
		if part.Import != nil {
			text.WriteString(part.Import.Path + ".")
		}
		text.WriteString(part.Text)
	}
	return strings.Join(strings.Fields(text.String()), " ")
}
