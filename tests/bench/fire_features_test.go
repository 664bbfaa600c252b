package bench

import (
	"context"
	"testing"

	"github.com/fsmgen/fsmgen/tests/bench/phone"
	"github.com/fsmgen/fsmgen/tests/bench/relay"
)

type phoneHooks struct{ script }

func (h *phoneHooks) OpenLine(context.Context)         { h.calls++ }
func (h *phoneHooks) CloseLine(context.Context)        { h.calls++ }
func (h *phoneHooks) StartBilling(context.Context)     { h.calls++ }
func (h *phoneHooks) StopBilling(context.Context)      { h.calls++ }
func (h *phoneHooks) PlayMusic(context.Context)        { h.calls++ }
func (h *phoneHooks) StopMusic(context.Context)        { h.calls++ }
func (h *phoneHooks) ToggleMute(context.Context) error { h.calls++; return nil }

// phoneSwitch is phone.fsm by hand, with the nesting flattened. It rejects with an error that names nothing.
type phoneSwitch struct {
	hooks    phone.Hooks
	state    phone.State
	observer func(from phone.State, kind phone.Kind, to phone.State)
}

func (m *phoneSwitch) Fire(ctx context.Context, kind phone.Kind) error {
	from := m.state
	answered := from == phone.StateTalking || from == phone.StateHeld
	switch {
	case kind == phone.KindDial && from == phone.StateIdle:
		m.state = phone.StateRinging
		m.hooks.OpenLine(ctx)
	case kind == phone.KindAnswer && from == phone.StateRinging:
		m.state = phone.StateTalking
		m.hooks.StartBilling(ctx)
	case kind == phone.KindHold && from == phone.StateTalking:
		m.state = phone.StateHeld
		m.hooks.PlayMusic(ctx)
	case kind == phone.KindResume && from == phone.StateHeld:
		m.hooks.StopMusic(ctx)
		m.state = phone.StateTalking
	case kind == phone.KindMute && answered:
		if err := m.hooks.ToggleMute(ctx); err != nil {
			return err
		}
	case kind == phone.KindHangUp && from != phone.StateIdle:
		if from == phone.StateHeld {
			m.hooks.StopMusic(ctx)
		}
		if answered {
			m.hooks.StopBilling(ctx)
		}
		m.hooks.CloseLine(ctx)
		m.state = phone.StateIdle
	default:
		return errRefused
	}
	if m.observer != nil {
		m.observer(from, kind, m.state)
	}
	return nil
}

func racePhones(b *testing.B, rejections, observed bool) {
	w := newWalk(b, "phone/phone.fsm", rejections)
	hooks := &phoneHooks{}
	seen := 0
	events := []phone.Event{{}, phone.EventDial(), phone.EventAnswer(), phone.EventHold(), phone.EventResume(), phone.EventMute(), phone.EventHangUp()}
	race(b, w, &hooks.script, contestant{"fsmgen", func(steps []step) (int, error) {
		ctx := context.Background()
		m := phone.New(hooks)
		if observed {
			m.Observe(func(s phone.Step) { seen += int(s.To) })
		}
		for _, s := range steps {
			err := m.Fire(ctx, events[s.kind])
			if err != nil && !rejections {
				return 0, err
			}
		}
		return int(m.State()), nil
	}}, contestant{"switch", func(steps []step) (int, error) {
		ctx := context.Background()
		m := &phoneSwitch{hooks: hooks, state: phone.StateIdle}
		if observed {
			m.observer = func(_ phone.State, _ phone.Kind, to phone.State) { seen += int(to) }
		}
		for _, s := range steps {
			err := m.Fire(ctx, phone.Kind(s.kind))
			if err != nil && !rejections {
				return 0, err
			}
		}
		return int(m.state), nil
	}})
}

func BenchmarkFireNested(b *testing.B)   { racePhones(b, acceptedOnly, false) }
func BenchmarkFireObserved(b *testing.B) { racePhones(b, acceptedOnly, true) }
func BenchmarkFireRejected(b *testing.B) { racePhones(b, withRejections, false) }

type relayHooks struct{ script }

func (h *relayHooks) Send(_ context.Context, frame [512]byte) error {
	h.calls += int(frame[511])
	return nil
}
func (h *relayHooks) Keep(_ context.Context, frame [512]byte) error {
	h.calls += int(frame[511])
	return nil
}

type relayEvent struct {
	kind  relay.Kind
	frame [512]byte
}

type relaySwitch struct {
	hooks relay.Hooks
	state relay.State
}

func (m *relaySwitch) Fire(ctx context.Context, ev relayEvent) error {
	switch ev.kind {
	case relay.KindForward:
		if m.state == relay.StateOpen {
			return m.hooks.Send(ctx, ev.frame)
		}
		return m.hooks.Keep(ctx, ev.frame)
	case relay.KindPause:
		m.state = relay.StatePaused
	case relay.KindResume:
		m.state = relay.StateOpen
	}
	return nil
}

func BenchmarkFireLargePayload(b *testing.B) {
	w := newWalk(b, "relay/relay.fsm", acceptedOnly)
	hooks := &relayHooks{}
	frame := [512]byte{511: 1}
	events := []relay.Event{{}, relay.EventForward(frame), relay.EventPause(), relay.EventResume()}
	plain := []relayEvent{{}, {relay.KindForward, frame}, {kind: relay.KindPause}, {kind: relay.KindResume}}
	race(b, w, &hooks.script, contestant{"fsmgen", func(steps []step) (int, error) {
		ctx := context.Background()
		m := relay.New(hooks)
		for _, s := range steps {
			if err := m.Fire(ctx, events[s.kind]); err != nil {
				return 0, err
			}
		}
		return int(m.State()), nil
	}}, contestant{"switch", func(steps []step) (int, error) {
		ctx := context.Background()
		m := &relaySwitch{hooks, relay.StateOpen}
		for _, s := range steps {
			if err := m.Fire(ctx, plain[s.kind]); err != nil {
				return 0, err
			}
		}
		return int(m.state), nil
	}})
}
