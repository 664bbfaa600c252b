// Package search visits every state of a system once, nearest first, and then looks for cycles that could go on for ever.
//
// A state is an [order.State], a zone, and a local state of each part of the system. A part is one machine with
// its data, or all the machines together if they share any. The search knows a local state only by its number. It asks
// the [System] once what an action does in a local state, and uses that answer in every state that has the two.
package search

import (
	"slices"

	"github.com/fsmgen/fsmgen/runtime/sim/internal/order"
)

// System is the machines and their hooks. It numbers each part's local states from 0, which is the one after setting up.
type System interface {
	// Start describes the system after setting up.
	Start() Start
	// Outcomes performs an action in each way that the hooks' choices allow. It ends the search by returning an error.
	Outcomes(at Position, part int, action order.Action) ([]Outcome, error)
	// Jobs returns the actions that the jobs of a part can take.
	Jobs(part int, local uint32) []order.Action
	// Judge runs the checks that apply to every state.
	Judge(locals []uint32) Judgement
	// FailsAtRest runs the checks for the end of a run.
	FailsAtRest(at Position) (bool, error)
	// Bytes estimates the memory that the system holds for the search.
	Bytes() int
}

// Start is a system after setting up.
type Start struct {
	// Parts is 1, or else each machine is the part with its own number.
	Parts   int
	Effects []order.Effect
	// Owed has a bit for each goal that must be met from the start.
	Owed uint32
	// SendsLate is for the order.State.
	SendsLate bool
	// NeedsHistory is set if the system gets to a state by replaying a run.
	NeedsHistory bool
	// SeesAll is set if equal local states are really equal. Otherwise a cycle may be none, so no run is taken to end in one.
	SeesAll bool
}

// Position is the state that the search is in.
type Position struct {
	Locals []uint32
	// History is a run that leads to the state, if the system needs one.
	History *History
}

// History lists the moves of a run that have an action or let a timer expire, latest first. It is nil if there are none.
type History struct {
	step   Step
	before *History
}

// Steps returns the moves in their order.
func (h *History) Steps() (steps []Step) {
	for ; h != nil; h = h.before {
		steps = append(steps, h.step)
	}
	slices.Reverse(steps)
	return steps
}

// Outcome is one result of an action in a local state.
type Outcome struct {
	Action order.Action
	// Choices has what World.Choose has returned.
	Choices []int
	Effects []order.Effect
	// Next is the part's local state afterwards, unless something has gone wrong, in which case Failed is set.
	Next   uint32
	Failed bool
	// Serial is a number that the system may give the outcome.
	Serial int
}

// Judgement is what the checks say about a state.
type Judgement struct {
	Failed bool
	// MayRest is set if every machine may stay as it is.
	MayRest bool
	// RestsWell is set if FailsAtRest is known to report false, and HasJobs if any job can take an action.
	RestsWell, HasJobs bool
	// Raised has a bit for each goal that becomes owed here, and Met for each that holds.
	Raised, Met uint32
}

// Step is a move of a run. Outcome is nil if the move has no action.
type Step struct {
	Move    order.Move
	Outcome *Outcome
}

// Witness is a run that goes wrong.
type Witness struct {
	Steps []Step
	// Cycle has steps that can then be repeated for ever, if the fault needs any.
	Cycle []Step
	// Rests is set if the fault shows when the run ends after all that. Otherwise a Cycle is itself the fault.
	Rests bool
}
