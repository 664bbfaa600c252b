// Package philosophers is Dijkstra's dining philosophers. The bug is that all take their left fork first, and so can deadlock.
package philosophers

//go:generate go tool fsmgen gen .

import (
	"context"
	"errors"
	"fmt"

	"github.com/fsmgen/fsmgen/runtime/dispatch"
	"github.com/fsmgen/fsmgen/runtime/sim"
)

type fork struct {
	philosophers []*dispatch.Ref[PhilosopherEvent]
}

func (f *fork) Hand(_ context.Context, philosopher int) error {
	return f.philosophers[philosopher].Send(PhilosopherEventGotFork())
}

type philosopher struct {
	number        int
	first, second *dispatch.Ref[ForkEvent]
}

func (p *philosopher) TakeFirst(context.Context) error { return p.first.Send(ForkEventTake(p.number)) }

func (p *philosopher) TakeSecond(context.Context) error {
	return p.second.Send(ForkEventTake(p.number))
}

func (p *philosopher) Eat(context.Context) error {
	firstErr := p.first.Send(ForkEventPutDown())
	secondErr := p.second.Send(ForkEventPutDown())
	return errors.Join(firstErr, secondErr)
}

// Scenario returns a round table with so many seats. Without bug, each philosopher takes the fork with the lower number first.
func Scenario(seats int, bug bool) sim.Scenario {
	return func(w *sim.World) {
		refs := make([]*dispatch.Ref[PhilosopherEvent], seats)
		forks := make([]*dispatch.Ref[ForkEvent], seats)
		for i := range forks {
			forks[i] = dispatch.AttachAs(w.Dispatcher(), fmt.Sprint("fork ", i), NewForkMachine(&fork{refs}))
		}
		for i := range refs {
			first, second := i, (i+1)%seats
			if second < first && !bug {
				first, second = second, first
			}
			hooks := &philosopher{i, forks[first], forks[second]}
			refs[i] = dispatch.AttachAs(w.Dispatcher(), fmt.Sprint("philosopher ", i), NewPhilosopherMachine(hooks))
			w.Sender(fmt.Sprint("stomach ", i), sim.Post(refs[i], PhilosopherEventHunger()))
		}
	}
}
