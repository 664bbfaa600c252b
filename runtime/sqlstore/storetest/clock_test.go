package storetest

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fsmgen/fsmgen/runtime/sqlstore"
	"github.com/fsmgen/fsmgen/runtime/sqlstore/storetest/internal/invoice"
)

// clockedInvoices returns a store in a new database, which the clock runs.
func clockedInvoices(t *testing.T, clock *Clock) *invoices {
	s := newInvoices(t, openDatabase(t), "a", clock.Options()...)
	clock.Add(s)
	return s
}

func TestChainOfTimeoutsFiresInOneAdvanceEachAtItsOwnTime(t *testing.T) {
	clock := NewClock(t, epoch.Add(time.Microsecond))
	s := clockedInvoices(t, clock)
	s.send(t)
	clock.Advance(10 * day)
	assert.Equal(t, []string{"0s a 1 Settle", "72h0m0s a 1 Remind", "144h0m0s a 1 Remind", "216h0m0s a 1 Remind", "216h0m0s a 1 Close"}, notes(t, s.db))
	assert.Equal(t, epoch.Add(10*day), clock.Now())
}

func TestAdvanceRunsWhatIsDueAtItsEndAndNothingLater(t *testing.T) {
	clock := NewClock(t, epoch)
	s := clockedInvoices(t, clock)
	s.send(t)
	clock.Advance(0)
	assert.Len(t, notes(t, s.db), 1)
	clock.Advance(3*day - time.Millisecond)
	assert.Len(t, notes(t, s.db), 1)
	clock.Advance(time.Millisecond)
	assert.Len(t, notes(t, s.db), 2)
}

func TestStoresTakeTurnsByTheirDeadlines(t *testing.T) {
	clock := NewClock(t, epoch)
	a := clockedInvoices(t, clock)
	b := newInvoices(t, a.db, "b", clock.Options()...)
	clock.Add(b)
	b.send(t)
	// The first reminder of b makes a job due in a, which has had its turn.
	b.during["Remind"] = func(ctx context.Context) error {
		delete(b.during, "Remind")
		key, _, err := a.Insert(ctx, a.insert)
		if err == nil {
			_, err = a.Fire(ctx, key, invoice.EventSend())
		}
		return err
	}
	clock.Advance(day)
	a.send(t)
	clock.Advance(5 * day)
	assert.Equal(t, []string{
		"0s b 1 Settle", "24h0m0s a 1 Settle", "72h0m0s b 1 Remind", "72h0m0s a 2 Settle",
		"96h0m0s a 1 Remind", "144h0m0s a 2 Remind", "144h0m0s b 1 Remind",
	}, notes(t, a.db))
}

func TestJobIsRetriedAfterItsPauses(t *testing.T) {
	clock := NewClock(t, epoch)
	s := clockedInvoices(t, clock)
	var attempts []string
	s.charge = func(ctx context.Context) (bool, error) {
		attempts = append(attempts, fmt.Sprint(sqlstore.Now(ctx).Sub(epoch)))
		if sqlstore.Attempt(ctx) < 4 {
			return false, sqlstore.Retry(errBoom)
		}
		return true, nil
	}
	s.send(t)
	require.ErrorIs(t, clock.TryAdvance(time.Hour), errBoom)
	assert.Equal(t, []string{"0s", "1s", "3s", "7s"}, attempts)
	assert.Equal(t, []string{"7s a 1 Settle"}, notes(t, s.db))
	assert.NoError(t, clock.TryAdvance(time.Hour))
}

func TestFirstReportedErrorEndsTheTest(t *testing.T) {
	message := failureOf(t, func(inner testing.TB) {
		clock := NewClock(inner, epoch)
		s := clockedInvoices(t, clock)
		s.during["Remind"] = fail
		s.send(t)
		clock.Advance(1000 * day)
	})
	assert.Regexp(t, `^storetest: at 2030-01-04 00:00:00 .*Remind.*boom$`, message)
}

func TestErrorThatNoAdvanceHasSeenFailsTheTestAtItsEnd(t *testing.T) {
	assert.Contains(t, failureOf(t, func(inner testing.TB) { NewClock(inner, epoch).Report(errBoom) }), "boom")
}

func TestAdvanceEndsAndServesOtherRowsIfARowFailsForEver(t *testing.T) {
	for name, c := range map[string]struct {
		damage string
		// lateBy is how late the other row's time-out may be.
		lateBy time.Duration
	}{
		"its hook fails":          {"CREATE TRIGGER f BEFORE INSERT ON notes WHEN NEW.note LIKE '% 1 Remind' BEGIN SELECT RAISE(ABORT, 'no'); END", 0},
		"it cannot be read":       {"UPDATE a SET state = 'Unknown' WHERE id = 1", 0},
		"it refuses every update": {"CREATE TRIGGER f BEFORE UPDATE ON a WHEN OLD.id = 1 BEGIN SELECT RAISE(ABORT, 'no'); END", lastPause},
	} {
		t.Run(name, func(t *testing.T) {
			clock := NewClock(t, epoch)
			s := clockedInvoices(t, clock)
			s.send(t)
			clock.Advance(time.Hour)
			s.send(t)
			clock.Advance(0)
			_, err := s.db.ExecContext(t.Context(), c.damage)
			require.NoError(t, err)
			var reminded time.Time
			s.during["Remind"] = func(ctx context.Context) error {
				if sqlstore.Key[int64](ctx) == 2 {
					reminded = sqlstore.Now(ctx)
				}
				return nil
			}

			require.Error(t, clock.TryAdvance(3*day+time.Hour))
			due := epoch.Add(3*day + time.Hour)
			assert.WithinRange(t, reminded, due, due.Add(c.lateBy))
			assert.Equal(t, due.Add(time.Hour), clock.Now())
		})
	}
}

// busyStore always has work that is due now.
type busyStore struct{ clock *Clock }

func (busyStore) RunDue(context.Context) error { return nil }

func (s busyStore) NextDue(context.Context) (time.Time, bool, error) { return s.clock.Now(), true, nil }

func TestMisuseOfAClockIsNamed(t *testing.T) {
	for want, misuse := range map[string]func(*Clock){
		"call Add first": func(c *Clock) { c.Advance(day) },
		"cannot go back": func(c *Clock) { c.Advance(-day) },
		"look for a cycle": func(c *Clock) {
			c.Add(busyStore{c})
			_ = c.TryAdvance(day)
		},
		"database is closed": func(c *Clock) {
			_ = clockedInvoices(t, c).db.Close()
			_ = c.TryAdvance(day)
		},
	} {
		assert.Contains(t, failureOf(t, func(inner testing.TB) { misuse(NewClock(inner, epoch)) }), want)
	}
}
