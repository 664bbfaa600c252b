package plan

import (
	"slices"
	"strconv"
	"strings"

	"github.com/fsmgen/fsmgen/dsl/machine"
)

// Action is one case of Fire's switch. All the cells that run the same hooks with the same
// arguments share one, since a case for each pair would take far too long to compile.
type Action struct {
	Name string
	// Call is the arc's own hook, or nil.
	Call *Call
	// Exits and Enters are the hooks that the case runs itself, before and after it changes the state.
	Exits, Enters []string

	// plain is set for the actions that need nothing but a change of state.
	plain bool
}

// Call is a call of an arc's hook.
type Call struct {
	Method string
	// Args are fields of the Event struct.
	Args []string
	// Hook and Outcomes are names from the .fsm file, for errors and observers.
	Hook     string
	Outcomes []string
}

const (
	// fixedActions counts the actions that every machine has: reject, ignore, move and cross.
	fixedActions = 4
	// maxInlinedActions limits the actions that run exit or enter hooks themselves. There could be one
	// for each pair of states. Arcs past the limit use sequences, whose code grows only with the states.
	maxInlinedActions = 64
	// maxHooksInName limits how many hooks the name of an action lists.
	maxHooksInName = 3
)

// EventActions lists the actions that call hooks for one event.
type EventActions struct {
	Kind    string
	Actions []*Action
	// Complete is set if every state that accepts the event has one of these actions for it.
	Complete bool
}

// groupByEvent returns Table.ByEvent, or nil if one switch on the action is as good.
//
// The compiler turns a switch of eight or more cases into an indirect jump, which processors
// predict badly. Where two short switches can replace that, they are much quicker. The event
// comes first, since it is known before the table has been read.
func groupByEvent(m *machine.Machine, n *namer, table *Table) []EventActions {
	const maxCases = 7
	// Every action has a case, apart from reject.
	if table.ActionCount-1 <= maxCases {
		return nil
	}
	byEvent := make([]EventActions, len(m.Events))
	hookless := make([]bool, len(m.Events))
	for _, row := range table.Rows {
		for _, cell := range row.Cells {
			group := &byEvent[cell.Event]
			if !cell.Action.callsHooks() {
				hookless[cell.Event] = true
			} else if !slices.Contains(group.Actions, cell.Action) {
				group.Actions = append(group.Actions, cell.Action)
			}
			if len(group.Actions) > maxCases {
				return nil
			}
		}
	}
	var groups []EventActions
	for i, group := range byEvent {
		if group.Actions != nil {
			group.Kind = n.Kind(m.Events[i])
			group.Complete = !hookless[i]
			groups = append(groups, group)
		}
	}
	if len(groups) > maxCases {
		return nil
	}
	return groups
}

// AlwaysCallsHooks reports whether every pair that is not rejected calls a hook.
func (t *Table) AlwaysCallsHooks() bool {
	for _, row := range t.Rows {
		if slices.ContainsFunc(row.Cells, func(cell Cell) bool { return !cell.Action.callsHooks() }) {
			return false
		}
	}
	return true
}

func (a *Action) callsHooks() bool { return a.Call != nil || len(a.Exits)+len(a.Enters) > 0 }

// arcCall identifies a Call. The zero value stands for an arc without a hook.
type arcCall struct {
	hook *machine.Hook
	// args is Call.Args joined by spaces, so that the struct can be a map key.
	args string
}

func newArcCall(h *machine.Hook, args []string) arcCall { return arcCall{h, strings.Join(args, " ")} }

// actionKey is everything that an action runs.
type actionKey struct {
	call          arcCall
	exits, enters *sequence
}

// actionSet finds or creates the action for each arc.
type actionSet struct {
	names                       *namer
	reject, ignore, move, cross *Action

	list         []*Action
	byKey        map[actionKey]*Action
	nameCounts   map[string]int
	inlinedCount int
}

func newActionSet(n *namer) *actionSet {
	return &actionSet{
		names:      n,
		reject:     &Action{Name: n.fixed("fsmReject")},
		ignore:     &Action{Name: n.fixed("fsmIgnore"), plain: true},
		move:       &Action{Name: n.fixed("fsmMove"), plain: true},
		cross:      &Action{Name: n.fixed("fsmCross")},
		byKey:      map[actionKey]*Action{},
		nameCounts: map[string]int{},
	}
}

// inlined returns an action that runs all the hooks of an arc, or nil if that would take too much code.
func (s *actionSet) inlined(call arcCall, exits, enters *sequence) *Action {
	key := actionKey{call, exits, enters}
	if key == (actionKey{}) {
		return s.move
	}
	if action, ok := s.byKey[key]; ok {
		return action
	}
	if exits == nil && enters == nil {
		return s.add(key)
	}
	if s.inlinedCount == maxInlinedActions || !exits.isShort() || !enters.isShort() {
		return nil
	}
	s.inlinedCount++
	return s.add(key)
}

// beforeSequences returns an action that runs only the arc's own hook, and leaves the rest to the cell's target.
func (s *actionSet) beforeSequences(call arcCall) *Action {
	if call.hook == nil {
		return s.cross
	}
	return s.inlined(call, nil, nil)
}

func (s *actionSet) add(key actionKey) *Action {
	action := &Action{Exits: key.exits.methods(), Enters: key.enters.methods()}
	methods := slices.Concat(action.Exits, action.Enters)
	if h := key.call.hook; h != nil {
		action.Call = &Call{Method: s.names.Hook(h), Args: strings.Fields(key.call.args), Hook: h.Name, Outcomes: machine.Names(h.Outcomes)}
		methods = slices.Insert(methods, 0, action.Call.Method)
	}
	action.Name = s.newName(methods)
	s.byKey[key] = action
	s.list = append(s.list, action)
	return action
}

// newName names an action after the hooks that it runs, as in fsmDoChargeThenNotify.
func (s *actionSet) newName(methods []string) string {
	if len(methods) > maxHooksInName {
		methods = []string{methods[0], "Others"}
	}
	name := strings.Join(methods, "Then")
	s.nameCounts[name]++
	if count := s.nameCounts[name]; count > 1 {
		// A hook's Go name never starts with a digit, so a number before it cannot clash.
		name = strconv.Itoa(count) + name
	}
	return s.names.Internal("Do" + name)
}
