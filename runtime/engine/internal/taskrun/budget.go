package taskrun

import (
	"math"
	"time"

	"github.com/fsmgen/fsmgen/runtime/engine/internal/plan"
	"github.com/fsmgen/fsmgen/runtime/model"
)

// budget counts a task's attempts against its limits. It is fresh in each run.
type budget struct {
	failures int
	// exempt counts the attempts that the limit on attempts leaves out.
	exempt int32
	// interruptions counts the attempts that were killed for causes of their own.
	interruptions int32
}

const (
	// maxDoublings bounds the pause after a failure at 1,024 times the first.
	maxDoublings = 10
	// freeInterruptions is how many are retried at once. After that the pause doubles from a millisecond to 8 s, so that no task spins.
	freeInterruptions        = 3
	maxInterruptionDoublings = 13
)

// allowsAttempt reports whether a task that has made so many attempts may make another.
func (b *budget) allowsAttempt(settings *plan.Settings, made int) bool {
	return settings.MaxAttempts == 0 || made-int(b.exempt) < settings.MaxAttempts
}

// charge counts an attempt that has not succeeded, and returns how long to wait before the next.
func (b *budget) charge(settings *plan.Settings, end model.End, cause model.Cause, isOfEarlierRun bool) (pause time.Duration) {
	switch {
	case isOfEarlierRun || cause == model.OutputReleased || cause == model.InputChanged:
		b.exempt++
	case end == model.Failed:
		b.failures++
		if cause != model.OutputLost {
			const longestFirstPause = math.MaxInt64 >> (maxDoublings + 1) // The doubled pause must not overflow.
			return min(settings.RetryPause, longestFirstPause) << min(b.failures-1, maxDoublings)
		}
	case cause == model.Interrupted || cause == model.InputLost:
		b.interruptions++
		if b.interruptions > freeInterruptions {
			return time.Millisecond << min(b.interruptions-freeInterruptions-1, maxInterruptionDoublings)
		}
	}
	return 0
}
