package lower

import (
	"fmt"
	"slices"
	"strings"

	"github.com/fsmgen/fsmgen/dsl/syntax"
	"github.com/fsmgen/fsmgen/importer/internal/chart"
)

// role is the kind of Go method that a use of a hook needs. Code that the source uses in two roles becomes two hooks.
type role struct {
	// suffix tells the hook apart from one that another role has already named.
	suffix string
	// seesTarget is set if the hook may ask for `to`.
	seesTarget bool
	// getsPayload is set if the hook gets the event's payload by default.
	getsPayload bool
}

var (
	actionRole   = role{suffix: "Action", getsPayload: true}
	guardRole    = role{suffix: "Guard", getsPayload: true}
	stateRole    = role{suffix: "InState", seesTarget: true}
	beforeRole   = role{suffix: "Before", seesTarget: true}
	jobRole      = role{suffix: "Job", seesTarget: true}
	durationRole = role{suffix: "Duration"}
)

// method is a hook of the result. It stands for one or more pieces of old code, in one role.
type method struct {
	name string
	// calls are its uses. payload is that of the events of the first, and hasMixedPayloads is set if another's differs.
	calls            []*syntax.Call
	payload          []chart.Param
	hasMixedPayloads bool
}

// methodKey identifies a method.
type methodKey struct {
	role role
	// hooks has the addresses of the chart's hooks, and outcomes the sorted names of the outcomes.
	hooks, outcomes string
}

// methods names the hooks of the result, and chooses their arguments.
type methods struct {
	scope *scope
	byKey map[methodKey]*method
	// firstRole has the role of the method that has each name.
	firstRole map[string]role
}

// use is one place that calls a method.
type use struct {
	role  role
	hooks []*chart.Hook
	// events are those that can set off an arc's hook or a guard. They are nil for a rule without an event.
	events   []*chart.Event
	outcomes []string
	// comment gets the method's own comment if this is its first use.
	comment *chart.Comment
}

// fill writes the call for a use. A later use can still change its arguments.
func (ms *methods) fill(call *syntax.Call, u use) {
	key := methodKey{role: u.role, outcomes: strings.Join(slices.Sorted(slices.Values(u.outcomes)), " ")}
	for _, hook := range u.hooks {
		key.hooks += fmt.Sprintf("%p", hook)
	}
	m := ms.byKey[key]
	if m == nil {
		m = &method{name: ms.name(u)}
		if u.events != nil {
			m.payload = u.events[0].Params
		}
		ms.byKey[key] = m
		describe(m.name, u)
	}
	call.Name = syntax.Name{Text: m.name}
	if slices.ContainsFunc(u.hooks, func(h *chart.Hook) bool { return h.SeesStep }) {
		call.Args = names("from", "event")
		if u.role.seesTarget {
			call.Args = names("from", "event", "to")
		}
	} else if u.role.getsPayload {
		m.passPayload(call, u.events)
	}
}

// passPayload lets the method have the payload if all its events have the same one, and otherwise passes the whole event.
func (m *method) passPayload(call *syntax.Call, events []*chart.Event) {
	m.calls = append(m.calls, call)
	differs := func(e *chart.Event) bool { return !slices.Equal(e.Params, m.payload) }
	m.hasMixedPayloads = m.hasMixedPayloads || slices.ContainsFunc(events, differs) || events == nil && m.payload != nil
	if !m.hasMixedPayloads {
		return
	}
	for _, earlier := range m.calls {
		earlier.Args = names("event")
	}
	m.calls = nil
}

// mostInName is the number of hooks up to which a method that runs several is named after all of them.
const mostInName = 2

func (ms *methods) name(u use) string {
	name := ms.scope.spell(u.hooks[0].Label)
	switch {
	case len(u.hooks) > mostInName:
		name += "AndMore"
	case len(u.hooks) > 1:
		name = ms.scope.spell(name + "And" + ms.scope.spell(u.hooks[1].Label))
	}
	if other, isTaken := ms.firstRole[name]; isTaken && other != u.role {
		name += u.role.suffix
	}
	name = ms.scope.claim(name)
	ms.firstRole[name] = u.role
	return name
}

// describe says in a comment where the old code of a method is.
func describe(name string, u use) {
	var origins []string
	for _, hook := range u.hooks {
		if hook.Origin != "" {
			origins = append(origins, fmt.Sprintf("%s (%s)", hook.Origin, hook.At))
		}
	}
	if origins != nil {
		u.comment.AddDoc(wrap(name + " stands for " + strings.Join(origins, ", then ") + "."))
	}
	for _, hook := range u.hooks {
		u.comment.Absorb(hook.Comment)
	}
}

func names(texts ...string) []syntax.Name {
	list := make([]syntax.Name, len(texts))
	for i, text := range texts {
		list[i].Text = text
	}
	return list
}
