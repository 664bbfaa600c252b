package bench

import (
	"context"
	"testing"

	"github.com/fsmgen/fsmgen/generated/vertex"
	"github.com/fsmgen/fsmgen/runtime/model"
	"github.com/fsmgen/fsmgen/tests/bench/ppp"
)

// The loops below are spelled out for each machine: through a type parameter or
// an interface, each step would pay for an indirect call that users do not make.

func BenchmarkFireVertex(b *testing.B) {
	w := newWalk(b, "../../machines/vertex.fsm", acceptedOnly)
	hooks := &vertexHooks{}
	plain := make([]vertexEvent, len(w.m.Events)+1)
	events := make([]vertex.Event, len(w.m.Events)+1)
	for _, kind := range vertex.Kinds() {
		plain[kind] = vertexEvent{Kind: kind, F0: model.DAGKill, F1: model.AttemptID{Number: 1}, F6: errRefused, F7: []model.Message{{}}, F8: "input"}
		events[kind] = plain[kind].generated()
	}
	generated := contestant{"fsmgen", func(steps []step) (int, error) {
		ctx := context.Background()
		m := vertex.New(hooks)
		for _, s := range steps {
			hooks.outcome = s.outcome
			if err := m.Fire(ctx, events[s.kind]); err != nil {
				return 0, err
			}
		}
		return int(m.State()), nil
	}}
	nested := contestant{"switch", func(steps []step) (int, error) {
		ctx := context.Background()
		m := &vertexSwitch{hooks, vertex.StateNew}
		for _, s := range steps {
			hooks.outcome = s.outcome
			if err := m.Fire(ctx, plain[s.kind]); err != nil {
				return 0, err
			}
		}
		return int(m.state), nil
	}}
	scratch := &vertexSwitch{hooks: hooks}
	peers := peerSetup[vertexEvent]{w.m, &hooks.script, plain, func(at pair) func(context.Context, *vertexEvent) (int, error) {
		call := vertexArcs[at]
		if call == nil {
			return nil
		}
		return func(ctx context.Context, ev *vertexEvent) (int, error) {
			scratch.state = vertex.State(at.state)
			err := call(ctx, scratch, ev)
			return int(scratch.state), err
		}
	}}
	race(b, w, &hooks.script, append([]contestant{generated, nested}, peers.all()...)...)
}

func BenchmarkFirePPP(b *testing.B) {
	w := newWalk(b, "ppp/ppp.fsm", acceptedOnly)
	hooks := &pppHooks{}
	plain := make([]pppEvent, len(w.m.Events)+1)
	events := make([]ppp.Event, len(w.m.Events)+1)
	for _, kind := range ppp.Kinds() {
		plain[kind] = pppEvent{kind, 7, []byte("options")}
		events[kind] = plain[kind].generated()
	}
	generated := contestant{"fsmgen", func(steps []step) (int, error) {
		ctx := context.Background()
		m := ppp.New(hooks)
		for _, s := range steps {
			if err := m.Fire(ctx, events[s.kind]); err != nil {
				return 0, err
			}
		}
		return int(m.State()), nil
	}}
	nested := contestant{"switch", func(steps []step) (int, error) {
		ctx := context.Background()
		m := &pppSwitch{hooks, ppp.StateInitial}
		for _, s := range steps {
			if err := m.Fire(ctx, plain[s.kind]); err != nil {
				return 0, err
			}
		}
		return int(m.state), nil
	}}
	scratch := &pppSwitch{hooks: hooks}
	peers := peerSetup[pppEvent]{w.m, &hooks.script, plain, func(at pair) func(context.Context, *pppEvent) (int, error) {
		call := pppArcs[at]
		if call == nil {
			return nil
		}
		return func(ctx context.Context, ev *pppEvent) (int, error) {
			scratch.state = ppp.State(at.state)
			err := call(ctx, scratch, ev)
			return int(scratch.state), err
		}
	}}
	race(b, w, &hooks.script, append([]contestant{generated, nested}, peers.all()...)...)
}
