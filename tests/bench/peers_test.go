//go:build peers

package bench

import (
	"context"
	"errors"
	"strconv"

	"github.com/looplab/fsm"
	"github.com/qmuntal/stateless"

	"github.com/fsmgen/fsmgen/dsl/machine"
)

func (p peerSetup[E]) eachPair(visit func(at pair, rule *machine.Rule, arcs []machine.Arc)) {
	for _, leaf := range p.m.Leaves {
		for i, rule := range leaf.Rules {
			if rule.Kind != machine.Reject {
				visit(pair{leaf.Index + 1, i + 1}, rule, rule.Arcs(leaf))
			}
		}
	}
}

// all has stateless twice: in its default mode, which like Fire finishes one step
// before the next, and in its faster one, which lets steps nest.
func (p peerSetup[E]) all() []contestant {
	return []contestant{
		p.stateless("stateless", stateless.FiringQueued), p.stateless("stateless-immediate", stateless.FiringImmediate), p.looplab(),
	}
}

func (p peerSetup[E]) stateless(name string, mode stateless.FiringMode) contestant {
	var state stateless.State
	sm := stateless.NewStateMachineWithExternalStorage(
		func(context.Context) (stateless.State, error) { return state, nil },
		func(_ context.Context, next stateless.State) error { state = next; return nil },
		mode)
	p.eachPair(func(at pair, rule *machine.Rule, arcs []machine.Arc) {
		switch call, from := p.arc(at), sm.Configure(at.state); {
		case call != nil && rule.Kind == machine.Single && arcs[0].Keeps():
			from.InternalTransition(at.kind, func(ctx context.Context, args ...any) error {
				_, err := call(ctx, args[0].(*E))
				return err
			})
		case call != nil:
			from.PermitDynamic(at.kind, func(ctx context.Context, args ...any) (stateless.State, error) {
				return call(ctx, args[0].(*E))
			})
		case len(arcs) == 0 || arcs[0].Keeps():
			from.Ignore(at.kind)
		default:
			from.Permit(at.kind, arcs[0].To.Index+1)
		}
	})
	return contestant{name, func(steps []step) (int, error) {
		ctx := context.Background()
		state = p.m.Initial().Index + 1
		for _, s := range steps {
			p.hooks.outcome = s.outcome
			if err := sm.FireCtx(ctx, int(s.kind), &p.events[s.kind]); err != nil {
				return 0, err
			}
		}
		return state.(int), nil
	}}
}

// looplab has no multiple arcs, so it is told each outcome in advance, as an event of its own.
func (p peerSetup[E]) looplab() contestant {
	var events fsm.Events
	callbacks := fsm.Callbacks{}
	type move struct {
		event string
		to    int
	}
	moves := make([][][]move, len(p.m.Leaves)+1)
	for i := range moves {
		moves[i] = make([][]move, len(p.events))
	}
	p.eachPair(func(at pair, _ *machine.Rule, arcs []machine.Arc) {
		call := p.arc(at)
		for i := range max(1, len(arcs)) {
			next := move{strconv.Itoa(len(events)), at.state}
			if len(arcs) > 0 {
				next.to = arcs[i].To.Index + 1
			}
			moves[at.state][at.kind] = append(moves[at.state][at.kind], next)
			events = append(events, fsm.EventDesc{Name: next.event, Src: []string{"s" + strconv.Itoa(at.state)}, Dst: "s" + strconv.Itoa(next.to)})
			if call != nil {
				callbacks["before_"+next.event] = func(ctx context.Context, e *fsm.Event) { _, e.Err = call(ctx, e.Args[0].(*E)) }
			}
		}
	})
	initial := "s" + strconv.Itoa(p.m.Initial().Index+1)
	machine := fsm.NewFSM(initial, events, callbacks)
	return contestant{"looplab", func(steps []step) (int, error) {
		ctx, state := context.Background(), p.m.Initial().Index+1
		machine.SetState(initial)
		for _, s := range steps {
			p.hooks.outcome = s.outcome
			next := moves[state][s.kind][s.outcome-1]
			// It reports an arc that stays as an error.
			if err := machine.Event(ctx, next.event, &p.events[s.kind]); err != nil && next.to != state {
				return 0, errors.Join(errRefused, err)
			}
			state = next.to
		}
		return strconv.Atoi(machine.Current()[1:])
	}}
}
