package dispatch

import (
	"context"

	"github.com/fsmgen/fsmgen/runtime/contract"
)

// A panic can keep a machine's always rules and deferred events from getting their turn. The machine would
// take those steps before its next event, but that may never come, and it could be a time-out that they stop.
// So the dispatcher has the machine take them at once.

// leftoversName stands for the event in the failures of such steps.
const leftoversName = "steps after a panic"

// machineWork is work that steps a machine.
type machineWork interface {
	// owner returns the machine of the step with the given argument.
	owner(arg uint64) *member
}

// leftoverTaker is a detachEvent, which is a member's only way back to its Ref.
type leftoverTaker interface {
	takeLeftoverSteps(ctx context.Context)
}

// takeLeftoverSteps runs after the current step has panicked.
func (r *runner) takeLeftoverSteps() {
	if work, ok := r.current.work.(machineWork); ok {
		work.owner(r.arg).detachEvent.(leftoverTaker).takeLeftoverSteps(plainHookContext)
	}
}

func (e *detachEvent[E]) takeLeftoverSteps(ctx context.Context) {
	machine, ok := e.machine.(contract.LeftoverReporter)
	if !ok {
		return
	}
	// These steps can panic too. The machine limits how often, so Start returns in the end.
	returned := false
	for !returned && machine.HasLeftoverSteps() {
		(*Ref[E])(e).survive(leftoversName, func() error {
			err := e.machine.Start(ctx)
			returned = true
			return err
		})
	}
}

func (b *eventBuffer[E]) owner(index uint64) *member { return &b.taken[index].ref.member }

func (b *timeoutBuffer) owner(index uint64) *member { return b.taken[index].timer.owner }

func (e *envelope[E]) owner(uint64) *member { return &e.ref.member }

func (e *attachEvent[E]) owner(uint64) *member { return &e.member }
