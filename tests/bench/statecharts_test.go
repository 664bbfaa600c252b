package bench

import (
	"context"
	"math/rand/v2"
	"testing"

	"github.com/fsmgen/fsmgen/tests/bench/camera"
	"github.com/fsmgen/fsmgen/tests/bench/player"
	"github.com/fsmgen/fsmgen/tests/bench/vending"
)

// newSwitchWalk picks evenly among the events that a hand-written switch accepts. Each bit
// of a step's outcome is the answer of one guard. state returns the switch's state as a number.
func newSwitchWalk(kinds int, hooks *script, fire func(kind uint8) error, state func() int) walk {
	random := rand.New(rand.NewPCG(1, 2))
	var steps []step
	for len(steps) < walkLength {
		s := step{uint8(1 + random.IntN(kinds)), uint8(random.IntN(256))}
		hooks.outcome = s.outcome
		if err := fire(s.kind); err == nil {
			steps = append(steps, s)
		}
	}
	return walk{lives: []life{{steps, state()}}, steps: len(steps), calls: hooks.calls}
}

type vendingHooks struct{ script }

// answer does not count as a call, since stateless asks a guard again when it has failed.
func (h *vendingHooks) answer(bit int) (bool, error) { return h.outcome>>bit&1 == 1, nil }

func (h *vendingHooks) Genuine(context.Context, int) (bool, error)    { return h.answer(0) }
func (h *vendingHooks) InStock(context.Context, int) (bool, error)    { return h.answer(1) }
func (h *vendingHooks) Affordable(context.Context, int) (bool, error) { return h.answer(2) }
func (h *vendingHooks) HasChange(context.Context) (bool, error)       { return h.answer(3) }
func (h *vendingHooks) Full(context.Context) (bool, error)            { return h.answer(4) }
func (h *vendingHooks) Credit(context.Context, int) error             { h.calls++; return nil }
func (h *vendingHooks) PayBack(context.Context) error                 { h.calls++; return nil }
func (h *vendingHooks) Dispense(context.Context)                      { h.calls++ }

// vendingSwitch is vending.fsm by hand.
type vendingSwitch struct {
	hooks vending.Hooks
	state vending.State
}

func (m *vendingSwitch) Fire(ctx context.Context, kind vending.Kind, value int) error {
	takesCoins := m.state == vending.StateWaiting || m.state == vending.StatePaying
	switch {
	case kind == vending.KindInsert && takesCoins:
		if ok, err := m.hooks.Genuine(ctx, value); !ok || err != nil {
			return err
		}
		if err := m.hooks.Credit(ctx, value); err != nil {
			return err
		}
		m.state = vending.StatePaying
	case kind == vending.KindSelect && m.state == vending.StatePaying:
		if ok, err := m.hooks.InStock(ctx, value); !ok || err != nil {
			return err
		}
		if ok, err := m.hooks.Affordable(ctx, value); !ok || err != nil {
			return err
		}
		m.state = vending.StateServing
		m.hooks.Dispense(ctx)
	case kind == vending.KindRefund && m.state == vending.StatePaying:
		if err := m.hooks.PayBack(ctx); err != nil {
			return err
		}
		m.state = vending.StateWaiting
	case (kind == vending.KindSelect || kind == vending.KindRefund) && m.state == vending.StateWaiting:
	case kind == vending.KindTaken && m.state == vending.StateServing:
		hasChange, err := m.hooks.HasChange(ctx)
		if hasChange && err == nil {
			err = m.hooks.PayBack(ctx)
		}
		if err != nil {
			return err
		}
		m.state = vending.StateWaiting
	case kind == vending.KindRestock && (m.state == vending.StateWaiting || m.state == vending.StateStocking):
		full, err := m.hooks.Full(ctx)
		if err != nil {
			return err
		}
		m.state = vending.StateStocking
		if full {
			m.state = vending.StateWaiting
		}
	default:
		return errRefused
	}
	return nil
}

func BenchmarkFireGuards(b *testing.B) {
	ctx := context.Background()
	hooks := &vendingHooks{}
	oracle := &vendingSwitch{hooks, vending.StateWaiting}
	fire := func(kind uint8) error { return oracle.Fire(ctx, vending.Kind(kind), 1) }
	w := newSwitchWalk(len(vending.Kinds()), &hooks.script, fire, func() int { return int(oracle.state) })
	events := []vending.Event{{}, vending.EventInsert(50), vending.EventSelect(3), vending.EventRefund(), vending.EventTaken(), vending.EventRestock()}
	race(b, w, &hooks.script, append([]contestant{{"fsmgen", func(steps []step) (int, error) {
		m := vending.New(hooks)
		for _, s := range steps {
			hooks.outcome = s.outcome
			if err := m.Fire(ctx, events[s.kind]); err != nil {
				return 0, err
			}
		}
		return int(m.State()), nil
	}}, {"switch", func(steps []step) (int, error) {
		m := &vendingSwitch{hooks, vending.StateWaiting}
		for _, s := range steps {
			hooks.outcome = s.outcome
			if err := m.Fire(ctx, vending.Kind(s.kind), 1); err != nil {
				return 0, err
			}
		}
		return int(m.state), nil
	}}}, vendingPeers(hooks)...)...)
}

type playerHooks struct{ script }

func (h *playerHooks) PowerUp(context.Context)   { h.calls++ }
func (h *playerHooks) PowerDown(context.Context) { h.calls++ }
func (h *playerHooks) Spin(context.Context)      { h.calls++ }
func (h *playerHooks) Brake(context.Context)     { h.calls++ }

// playerSwitch is player.fsm by hand. last is the leaf from which it was turned off.
type playerSwitch struct {
	hooks       player.Hooks
	state, last player.State
}

func (m *playerSwitch) Fire(ctx context.Context, kind player.Kind) error {
	from := m.state
	switch {
	case (kind == player.KindPower || kind == player.KindWake) && from == player.StateOff:
		m.state = m.last
		if kind == player.KindWake && m.last == player.StatePlaying {
			m.state = player.StateStopped
		}
		m.hooks.PowerUp(ctx)
		if m.state == player.StatePlaying {
			m.hooks.Spin(ctx)
		}
	case kind == player.KindPower:
		if from == player.StatePlaying {
			m.hooks.Brake(ctx)
		}
		m.hooks.PowerDown(ctx)
		m.last = from
		m.state = player.StateOff
	case kind == player.KindSource && from == player.StateRadio:
		m.state = player.StateStopped
	case kind == player.KindSource && from != player.StateOff:
		if from == player.StatePlaying {
			m.hooks.Brake(ctx)
		}
		m.state = player.StateRadio
	case kind == player.KindToggle && from == player.StateStopped:
		m.state = player.StatePlaying
		m.hooks.Spin(ctx)
	case kind == player.KindToggle && from == player.StatePlaying:
		m.hooks.Brake(ctx)
		m.state = player.StateStopped
	default:
		return errRefused
	}
	return nil
}

func BenchmarkFireHistory(b *testing.B) {
	ctx := context.Background()
	hooks := &playerHooks{}
	oracle := &playerSwitch{hooks, player.StateOff, player.StateRadio}
	fire := func(kind uint8) error { return oracle.Fire(ctx, player.Kind(kind)) }
	w := newSwitchWalk(len(player.Kinds()), &hooks.script, fire, func() int { return int(oracle.state) })
	events := []player.Event{{}, player.EventPower(), player.EventWake(), player.EventSource(), player.EventToggle()}
	race(b, w, &hooks.script, append([]contestant{{"fsmgen", func(steps []step) (int, error) {
		m := player.New(hooks)
		for _, s := range steps {
			if err := m.Fire(ctx, events[s.kind]); err != nil {
				return 0, err
			}
		}
		return int(m.State()), nil
	}}, {"switch", func(steps []step) (int, error) {
		m := &playerSwitch{hooks, player.StateOff, player.StateRadio}
		for _, s := range steps {
			if err := m.Fire(ctx, player.Kind(s.kind)); err != nil {
				return 0, err
			}
		}
		return int(m.state), nil
	}}}, playerPeers(hooks)...)...)
}

type cameraHooks struct{ script }

func (h *cameraHooks) Open(context.Context)         { h.calls++ }
func (h *cameraHooks) Shut(context.Context)         { h.calls++ }
func (h *cameraHooks) Record(context.Context)       { h.calls++ }
func (h *cameraHooks) Save(context.Context)         { h.calls++ }
func (h *cameraHooks) Steady(context.Context)       { h.calls++ }
func (h *cameraHooks) Charge(context.Context) error { h.calls++; return nil }

// cameraSwitch is camera.fsm by hand, with a variable for each region.
type cameraSwitch struct {
	hooks                camera.Hooks
	on                   bool
	capture, light, lens camera.Leaf
}

func (m *cameraSwitch) Fire(ctx context.Context, kind camera.Kind) error {
	if !m.on {
		if kind != camera.KindPower {
			return errRefused
		}
		*m = cameraSwitch{m.hooks, true, camera.LeafPhoto, camera.LeafDark, camera.LeafWide}
		m.hooks.Open(ctx)
		return nil
	}
	switch kind {
	case camera.KindPower:
		if m.capture == camera.LeafVideo {
			m.hooks.Save(ctx)
		}
		m.hooks.Shut(ctx)
		m.on = false
	case camera.KindMode:
		if m.capture == camera.LeafVideo {
			m.hooks.Save(ctx)
			m.capture = camera.LeafPhoto
			break
		}
		m.capture = camera.LeafVideo
		m.hooks.Record(ctx)
	case camera.KindFlash:
		if m.light == camera.LeafLit {
			m.light = camera.LeafDark
			break
		}
		if err := m.hooks.Charge(ctx); err != nil {
			return err
		}
		m.light = camera.LeafLit
	case camera.KindZoom:
		switch m.lens {
		case camera.LeafWide:
			m.lens = camera.LeafNormal
		case camera.LeafNormal:
			m.lens = camera.LeafTele
			m.hooks.Steady(ctx)
		default:
			m.lens = camera.LeafWide
		}
	case camera.KindAuto:
		if m.light == camera.LeafDark {
			if err := m.hooks.Charge(ctx); err != nil {
				return err
			}
		}
		if m.capture == camera.LeafVideo {
			m.hooks.Save(ctx)
		}
		*m = cameraSwitch{m.hooks, true, camera.LeafPhoto, camera.LeafLit, camera.LeafWide}
	}
	return nil
}

func (m *cameraSwitch) state() int {
	if !m.on {
		return int(camera.StateOff)
	}
	return int(camera.StateWith(m.capture, m.light, m.lens))
}

// BenchmarkFireRegions has no peer, since neither library has regions.
func BenchmarkFireRegions(b *testing.B) {
	ctx := context.Background()
	hooks := &cameraHooks{}
	oracle := &cameraSwitch{hooks: hooks}
	w := newSwitchWalk(len(camera.Kinds()), &hooks.script, func(kind uint8) error { return oracle.Fire(ctx, camera.Kind(kind)) }, oracle.state)
	events := []camera.Event{{}, camera.EventPower(), camera.EventMode(), camera.EventFlash(), camera.EventZoom(), camera.EventAuto()}
	race(b, w, &hooks.script, contestant{"fsmgen", func(steps []step) (int, error) {
		m := camera.New(hooks)
		for _, s := range steps {
			if err := m.Fire(ctx, events[s.kind]); err != nil {
				return 0, err
			}
		}
		return int(m.State()), nil
	}}, contestant{"switch", func(steps []step) (int, error) {
		m := &cameraSwitch{hooks: hooks}
		for _, s := range steps {
			if err := m.Fire(ctx, camera.Kind(s.kind)); err != nil {
				return 0, err
			}
		}
		return m.state(), nil
	}})
}
