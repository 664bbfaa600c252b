//go:build peers

package bench

import (
	"context"

	"github.com/qmuntal/stateless"

	"github.com/fsmgen/fsmgen/tests/bench/player"
	"github.com/fsmgen/fsmgen/tests/bench/vending"
)

// inBothModes returns a contestant for each firing mode of stateless. configure gets a machine whose
// triggers are the kinds as ints, and returns a function that resets anything else that it remembers.
func inBothModes[S ~uint8](initial S, hooks *script, configure func(*stateless.StateMachine) (reset func())) []contestant {
	build := func(name string, mode stateless.FiringMode) contestant {
		var state stateless.State
		sm := stateless.NewStateMachineWithExternalStorage(
			func(context.Context) (stateless.State, error) { return state, nil },
			func(_ context.Context, next stateless.State) error { state = next; return nil },
			mode)
		reset := configure(sm)
		return contestant{name, func(steps []step) (int, error) {
			ctx := context.Background()
			state = initial
			reset()
			for _, s := range steps {
				hooks.outcome = s.outcome
				if err := sm.FireCtx(ctx, int(s.kind)); err != nil {
					return 0, err
				}
			}
			return int(state.(S)), nil
		}}
	}
	return []contestant{build("stateless", stateless.FiringQueued), build("stateless-immediate", stateless.FiringImmediate)}
}

// action adapts an enter or exit hook.
func action(hook func(context.Context)) stateless.ActionFunc {
	return func(ctx context.Context, _ ...any) error {
		hook(ctx)
		return nil
	}
}

// vendingPeers gives each pair one guarded arc, and ignores an event whose guards fail. That is cheaper
// for stateless than a second arc with the opposite guard. The payload is a constant, which spares it the boxing.
func vendingPeers(h *vendingHooks) []contestant {
	const value = 1
	guard := func(holds func(context.Context) (bool, error)) stateless.GuardFunc {
		return func(ctx context.Context, _ ...any) bool {
			ok, _ := holds(ctx)
			return ok
		}
	}
	genuine := guard(func(ctx context.Context) (bool, error) { return h.Genuine(ctx, value) })
	canBuy := guard(func(ctx context.Context) (bool, error) {
		if ok, err := h.InStock(ctx, value); !ok {
			return false, err
		}
		return h.Affordable(ctx, value)
	})
	notFull := guard(func(ctx context.Context) (bool, error) {
		full, err := h.Full(ctx)
		return !full, err
	})
	credit := func(ctx context.Context, _ ...any) error { return h.Credit(ctx, value) }
	payBack := func(ctx context.Context, _ ...any) error { return h.PayBack(ctx) }
	afterServing := func(ctx context.Context, _ ...any) (stateless.State, error) {
		if ok, err := h.HasChange(ctx); !ok {
			return vending.StateWaiting, err
		}
		return vending.StateWaiting, h.PayBack(ctx)
	}
	return inBothModes(vending.StateWaiting, &h.script, func(sm *stateless.StateMachine) func() {
		sm.OnUnhandledTrigger(func(context.Context, stateless.State, stateless.Trigger, []string) error { return nil })
		sm.Configure(vending.StateWaiting).
			OnEntryFrom(int(vending.KindRefund), payBack).
			Permit(int(vending.KindInsert), vending.StatePaying, genuine).
			Permit(int(vending.KindRestock), vending.StateStocking, notFull).
			Ignore(int(vending.KindSelect)).
			Ignore(int(vending.KindRefund))
		sm.Configure(vending.StatePaying).
			OnEntry(credit).
			InternalTransition(int(vending.KindInsert), credit, genuine).
			Permit(int(vending.KindSelect), vending.StateServing, canBuy).
			Permit(int(vending.KindRefund), vending.StateWaiting)
		sm.Configure(vending.StateServing).
			OnEntry(action(h.Dispense)).
			PermitDynamic(int(vending.KindTaken), afterServing)
		sm.Configure(vending.StateStocking).
			Permit(int(vending.KindRestock), vending.StateWaiting, guard(h.Full))
		return func() {}
	})
}

// playerPeers keeps the history by hand, since stateless has none.
func playerPeers(h *playerHooks) []contestant {
	const on = "On"
	return inBothModes(player.StateOff, &h.script, func(sm *stateless.StateMachine) func() {
		var last player.State
		sm.Configure(player.StateOff).
			PermitDynamic(int(player.KindPower), func(context.Context, ...any) (stateless.State, error) { return last, nil }).
			PermitDynamic(int(player.KindWake), func(context.Context, ...any) (stateless.State, error) {
				return min(last, player.StateStopped), nil
			})
		sm.Configure(on).
			OnEntry(action(h.PowerUp)).
			OnExit(action(func(ctx context.Context) {
				last = sm.MustState().(player.State)
				h.PowerDown(ctx)
			})).
			Permit(int(player.KindPower), player.StateOff)
		sm.Configure(player.StateRadio).SubstateOf(on).
			Permit(int(player.KindSource), player.StateStopped)
		sm.Configure(player.StateStopped).SubstateOf(on).
			Permit(int(player.KindSource), player.StateRadio).
			Permit(int(player.KindToggle), player.StatePlaying)
		sm.Configure(player.StatePlaying).SubstateOf(on).
			OnEntry(action(h.Spin)).
			OnExit(action(h.Brake)).
			Permit(int(player.KindSource), player.StateRadio).
			Permit(int(player.KindToggle), player.StateStopped)
		return func() { last = player.StateRadio }
	})
}
