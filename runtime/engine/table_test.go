package engine

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

// table gives the rows of a machine's test table their machines, out of real runs.
type table[S, M any] struct {
	t *testing.T
	// machine picks the one under test.
	machine func(*rig) M
	// rig is the current row's, and queued is how many events it had waiting before the row's own.
	rig    *rig
	queued int
}

// scene builds or moves a run towards the state that a row starts in.
type scene func(*rig)

func then(scenes ...scene) scene {
	return func(r *rig) {
		for _, s := range scenes {
			s(r)
		}
	}
}

func pass(gates ...string) scene { return func(r *rig) { r.pass(gates...) } }

func (tb *table[S, M]) at(scenes ...scene) func(S) (M, error) {
	return func(S) (M, error) {
		tb.rig = newRig(tb.t)
		then(scenes...)(tb.rig)
		tb.queued = tb.rig.d.Stats().Queued
		return tb.machine(tb.rig), nil
	}
}

// sends checks that the row's hook has sent these events, among others.
func (tb *table[S, M]) sends(events ...string) func(*testing.T) {
	return func(t *testing.T) {
		r := tb.rig
		sent := r.d.Stats().Queued - tb.queued
		for range tb.queued {
			r.d.Step()
		}
		r.handled = nil
		for range sent {
			r.d.Step()
		}
		assert.Subset(t, r.handled, events)
	}
}

// leaves checks what the row's hook has done.
func (tb *table[S, M]) leaves(holds func(*rig) bool) func(*testing.T) {
	return func(t *testing.T) { assert.True(t, holds(tb.rig)) }
}
