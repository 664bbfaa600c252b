package failure

import (
	"errors"
	"slices"

	"github.com/fsmgen/fsmgen/runtime/model"
)

// AttemptFailure is a failed attempt, whether or not its task went on to succeed.
type AttemptFailure struct {
	Task, Attempt int
	Err           error
}

// keptAtEachEnd is how many of the first failures a Sample keeps, and how many of the last.
const keptAtEachEnd = 10

// Sample keeps the first and the last failures of a vertex, and counts the rest. The zero value is empty.
type Sample struct {
	kept    []AttemptFailure
	omitted int
}

// Add takes in the failure of an attempt.
func (s *Sample) Add(id model.AttemptID, why model.Termination) {
	err := why.Err
	if err == nil {
		err = errors.New(why.Cause.String())
	}
	if len(s.kept) == 2*keptAtEachEnd {
		s.kept = slices.Delete(s.kept, keptAtEachEnd, keptAtEachEnd+1)
		s.omitted++
	}
	s.kept = append(s.kept, AttemptFailure{Task: int(id.Task.Index), Attempt: int(id.Number), Err: err})
}

// Kept returns a copy of the failures that are kept, oldest first.
func (s *Sample) Kept() []AttemptFailure { return slices.Clone(s.kept) }

// Omitted counts the others.
func (s *Sample) Omitted() int { return s.omitted }
