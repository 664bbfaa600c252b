package world

import (
	"errors"
	"fmt"
	"hash/fnv"
	"math/rand/v2"
	"strings"
	"time"
)

// ErrHook is what a failing hook returns.
var ErrHook = errors.New("hook failed")

// hookPanic is what a hook panics with: its name.
type hookPanic string

const guardPrefix = "guard "

// Visit is the body of an enter hook, exit hook or observer. It may raise events or panic.
func (w *World) Visit(name string, args ...string) {
	if w.IsCalm {
		w.ran = append(w.ran, name)
		return
	}
	w.clock++
	w.Note("%s%q in %q", name, args, w.subject.State())
	for w.random.IntN(10) == 0 {
		ev := w.event()
		w.Note("Raise %d", ev.Kind)
		w.subject.Raise(ev)
	}
	if w.random.IntN(60) == 0 {
		panic(hookPanic(name))
	}
}

// Hook is the body of an arc's hook or a before hook. It may also fail, or choose no outcome.
func (w *World) Hook(name string, outcomes int, args ...string) (outcome int, err error) {
	w.Visit(name, args...)
	if w.IsCalm {
		return 1 + w.calmAnswer(name, max(1, outcomes)), nil
	}
	switch w.random.IntN(25) {
	case 0:
		return 1, ErrHook
	case 1:
		return w.random.IntN(2) * (outcomes + 1), nil
	}
	return 1 + w.random.IntN(max(1, outcomes)), nil
}

// Guard is the body of a guard. Its answer does not depend on which other guards have run.
func (w *World) Guard(name string, args ...string) (bool, error) {
	if w.IsCalm {
		return w.calmAnswer(name, 2) == 0, nil
	}
	call := fmt.Sprintf("%s%q in %q", name, args, w.subject.State())
	hash := fnv.New64()
	_, _ = fmt.Fprint(hash, w.clock, call) // A hash never fails to write.
	answer := rand.NewPCG(w.Seed, hash.Sum64()).Uint64() % 100
	w.Note("%s%s: %d", guardPrefix, call, answer)
	switch {
	case answer == 0:
		panic(hookPanic(name))
	case answer < 4:
		return answer == 1, ErrHook
	}
	return answer%2 == 0, nil
}

// Ask is the body of a duration hook.
func (w *World) Ask(name string, args ...string) time.Duration {
	w.Note("%s%q in %q", name, args, w.subject.State())
	return time.Duration(w.random.IntN(100)) * time.Minute
}

// Work is the body of a job. It returns the seed of the result's payload.
func (w *World) Work(name string, args ...string) int {
	w.Note("%s%q", name, args)
	return w.seed()
}

// Error makes a parameter of type error from a number.
func Error(n int) error {
	if n%4 == 0 {
		return ErrHook
	}
	return nil
}

// Show gives back the number that a parameter was made from, and "0" for a zero value. Any error is "1".
func Show(value any) string {
	if _, ok := value.(error); ok {
		return "1"
	}
	text := strings.Trim(fmt.Sprint(value), "[]ns")
	if value == nil || text == "" {
		return "0"
	}
	return text
}
