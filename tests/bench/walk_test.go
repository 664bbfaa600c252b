package bench

import (
	"errors"
	"math/rand/v2"
	"os"
	"testing"

	"github.com/fsmgen/fsmgen/dsl"
	"github.com/fsmgen/fsmgen/dsl/machine"
)

// walkLength is far more than a branch predictor can learn.
const walkLength = 1 << 18

// script tells the hooks which outcome to choose, and counts their calls.
type script struct {
	outcome uint8
	calls   int
}

var errRefused = errors.New("refused")

// pair is a state and an event, numbered as generated code numbers them.
type pair struct{ state, kind int }

type step struct{ kind, outcome uint8 }

// life is one machine's walk from its initial state.
type life struct {
	steps []step
	end   int
}

// walk is lives, and how many hooks they call.
type walk struct {
	m            *machine.Machine
	lives        []life
	steps, calls int
}

// Whether a walk has the events that are rejected.
const (
	acceptedOnly   = false
	withRejections = true
)

// newWalk picks evenly among events, and among their outcomes. In a final state, one step in four starts a new machine.
func newWalk(tb testing.TB, file string, rejections bool) walk {
	tb.Helper()
	content, err := os.ReadFile(file)
	if err != nil {
		tb.Fatal(err)
	}
	w := walk{m: dsl.Compile(content, dsl.Options{}).Machine}
	random := rand.New(rand.NewPCG(1, 2))
	for w.steps < walkLength {
		state := w.m.Initial()
		steps := []step(nil)
		for w.steps < walkLength && (!state.Final || random.IntN(4) > 0) {
			e := w.m.Events[random.IntN(len(w.m.Events))]
			rule := state.Rules[e.Index]
			outcome := 0
			if rule.Kind == machine.Reject && !rejections {
				continue
			}
			arcs := rule.Arcs(state)
			if len(arcs) > 0 {
				outcome = random.IntN(len(arcs))
				arc := arcs[outcome]
				state = arc.To
				w.calls = w.calls + len(arc.From.ExitHooks(arc.Within)) + len(arc.To.EnterHooks(arc.Within))
			}
			if rule.Hook != nil {
				w.calls++
			}
			steps = append(steps, step{uint8(e.Index + 1), uint8(outcome + 1)})
			w.steps++
		}
		w.lives = append(w.lives, life{steps, state.Index + 1})
	}
	return w
}
