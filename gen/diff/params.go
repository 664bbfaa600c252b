package diff

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/fsmgen/fsmgen/dsl/machine"
)

// comparePayloads reports changes to an event's parameters. Both order and names matter, because Go passes
// parameters by position and JSON stores them by name.
func (c *comparison) comparePayloads(was, now *machine.Event) {
	before, after := payload(was), payload(now)
	if before == after {
		return
	}
	text := fmt.Sprintf("event %s now carries (%s), not (%s)", now.Name, after, before)
	if mayConfuse(was.Params, now.Params, renamesBetween(was, now)) {
		c.reportBreaking("%s; the compiler cannot tell callers that the order has changed", text)
	} else {
		c.report("%s", text)
	}
	if !takesSameArguments(was.Params, now.Params) {
		return
	}
	isRenamed := renamesBetween(was, now)
	for i, old := range was.Params {
		updated := now.Params[i]
		if !isRenamed(old, updated) {
			continue
		}
		c.renamedParams[[2]string{old.Name, updated.Name}] = true
		switch {
		case qualifiedType(old.Type) != qualifiedType(updated.Type):
			c.reportBreaking("event %s: parameter %s takes the place of %s, and the compiler may accept the same argument for it", now.Name, updated.Name, old.Name)
		case hasJSON(was):
			c.reportBreaking("event %s: parameter %s is now %s, so JSON that has %[2]q is no longer read", now.Name, old.Name, updated.Name)
		}
	}
}

func (c *comparison) compareInternal(was, now *machine.Event) {
	switch {
	case was.Internal == now.Internal:
	case was.Internal:
		c.report("event %s is no longer internal", now.Name)
	case hasJSON(was):
		c.reportBreaking("event %s is now internal, so JSON that names it is no longer read", now.Name)
	default:
		c.report("event %s is now internal", now.Name)
	}
}

var functionOrChannel = regexp.MustCompile(`^(func\(|chan[ <]|<-chan )`)

// hasJSON reports whether the event may have been stored as JSON, which cannot hold a function or a channel.
func hasJSON(e *machine.Event) bool {
	return !slices.ContainsFunc(e.Params, func(p machine.Param) bool {
		return functionOrChannel.MatchString(p.Type.String())
	})
}

// mayConfuse reports whether code written for the old list could mistake one parameter for another, and still compile.
func mayConfuse(old, updated []machine.Param, isRenamed renames) bool {
	if slices.EqualFunc(old, updated, func(a, b machine.Param) bool { return a.Name == b.Name }) {
		return false
	}
	if takesSameArguments(old, updated) {
		for i := range old {
			if old[i].Name != updated[i].Name && !isRenamed(old[i], updated[i]) {
				return true
			}
		}
	}
	// Look for two interchangeable parameters that have swapped. Even if the compiler reports another change
	// to the list, someone who fixes that one could miss the swap.
	positions := make([]int, len(old))
	for i, p := range old {
		positions[i] = indexOf(updated, p.Name)
		for j := range i {
			swapped := positions[i] >= 0 && positions[j] > positions[i]
			if swapped && interchangeable(old[j].Type, updated[positions[i]].Type) {
				return true
			}
		}
	}
	return false
}

// renames reports whether old and updated, which have the same position, are one parameter under two names.
type renames func(old, updated machine.Param) bool

// renamesBetween counts a parameter as renamed if neither name is in both versions of its event.
func renamesBetween(was, now *machine.Event) renames {
	return func(old, updated machine.Param) bool {
		return !isStepType(old.Type) && !isStepType(updated.Type) && indexOf(now.Params, old.Name) < 0 && indexOf(was.Params, updated.Name) < 0
	}
}

// isStepType reports whether t is the type of from, to or event.
func isStepType(t *machine.Type) bool { return t == machine.StateType || t == machine.EventType }

func indexOf(params []machine.Param, name string) int {
	return slices.IndexFunc(params, func(p machine.Param) bool { return p.Name == name })
}

// takesSameArguments reports whether a call that was written for the old parameters may still compile.
func takesSameArguments(old, updated []machine.Param) bool {
	return slices.EqualFunc(old, updated, func(a, b machine.Param) bool { return interchangeable(a.Type, b.Type) })
}

// interchangeable reports whether one argument may fit both types.
// Types with the same zero value all take it: 0 fits every kind of number, and nil every pointer, slice and map.
func interchangeable(a, b *machine.Type) bool {
	if isStepType(a) || isStepType(b) {
		return a == b
	}
	return a.Zero == b.Zero || mayTakeAnything(a) || mayTakeAnything(b)
}

// mayTakeAnything is true of an interface, and of a type that only the compiler knows.
// A named type such as Cents could be a number, a string or an interface.
func mayTakeAnything(t *machine.Type) bool {
	text := t.String()
	return t.Zero == "" || text == "any" || strings.HasPrefix(text, "interface{") || strings.HasPrefix(text, "interface {")
}

func paramNames(params []machine.Param) string {
	names := make([]string, len(params))
	for i, p := range params {
		names[i] = p.Name
	}
	return strings.Join(names, ", ")
}

// payload returns an event's parameter list as text to compare.
func payload(e *machine.Event) string {
	params := make([]string, len(e.Params))
	for i, p := range e.Params {
		params[i] = p.Name + " " + qualifiedType(p.Type)
	}
	return strings.Join(params, ", ")
}

// qualifiedType writes a type with full import paths, so that a changed import alias is not a difference.
func qualifiedType(t *machine.Type) string {
	var text strings.Builder
	for _, part := range t.Parts {
		if part.Import != nil {
			text.WriteString(part.Import.Path + ".")
		}
		text.WriteString(part.Text)
	}
	return strings.Join(strings.Fields(text.String()), " ")
}
