package testfsm

import (
	"context"
	"fmt"
)

// Linker is the hooks of a Link. Those that are not jobs write to Log, which has no lock.
type Linker struct {
	Log []string
	// IsEager makes the Link dial whenever it is down, once for each time that it is set.
	IsEager bool
	// These take the place of their hooks if they are set. By default, Dial returns the connection 7.
	OnAdmit func() error
	OnDial  func(context.Context) (int, error)
	OnKeep  func() error
}

// NewMachine returns a Link whose discarded results are logged.
func (l *Linker) NewMachine() *LinkMachine {
	m := NewLinkMachine(l)
	m.ObserveDiscards(func(ev LinkEvent) {
		conn, err, _ := ev.AsDialed()
		l.logf("discard %d %v", conn, err)
	})
	return m
}

func (l *Linker) logf(format string, args ...any) {
	l.Log = append(l.Log, fmt.Sprintf(format, args...))
}

// Admit implements LinkHooks.
func (l *Linker) Admit(context.Context) error {
	if l.OnAdmit != nil {
		return l.OnAdmit()
	}
	return nil
}

// Arrive implements LinkHooks.
func (l *Linker) Arrive(context.Context) { l.logf("down") }

// Eager implements LinkHooks.
func (l *Linker) Eager(context.Context) (bool, error) {
	eager := l.IsEager
	l.IsEager = false
	return eager, nil
}

// Dial implements LinkHooks.
func (l *Linker) Dial(ctx context.Context) (int, error) {
	if l.OnDial != nil {
		return l.OnDial(ctx)
	}
	return 7, nil
}

// Keep implements LinkHooks.
func (l *Linker) Keep(_ context.Context, conn int, dialErr error) (LinkKeepOutcome, error) {
	if l.OnKeep != nil {
		if err := l.OnKeep(); err != nil {
			return 0, err
		}
	}
	l.logf("keep %d %v", conn, dialErr)
	if dialErr != nil {
		return LinkKeepFailed, nil //nolint:nilerr // A failed dial is an outcome, and the step must succeed.
	}
	return LinkKeepOk, nil
}

// Note implements LinkHooks.
func (l *Linker) Note(context.Context) error {
	l.logf("tick")
	return nil
}

// Write implements LinkHooks.
func (l *Linker) Write(_ context.Context, n int) error {
	l.logf("write %d", n)
	return nil
}

// Poke implements LinkHooks.
func (*Linker) Poke(ctx context.Context, f Func) error { return f(ctx) }

// Clerk is the hooks of a Desk. It declines odd amounts, and 100 or more is large.
type Clerk struct{}

// Large implements DeskHooks.
func (Clerk) Large(_ context.Context, amount int) (bool, error) { return amount >= 100, nil }

// Charge implements DeskHooks.
func (Clerk) Charge(_ context.Context, amount int) (DeskChargeOutcome, error) {
	if amount%2 != 0 {
		return DeskChargeDeclined, nil
	}
	return DeskChargeOk, nil
}
