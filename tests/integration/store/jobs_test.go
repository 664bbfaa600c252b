package store

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fsmgen/fsmgen/runtime/sqlstore"
	"github.com/fsmgen/fsmgen/tests/integration/invoice"
	"github.com/fsmgen/fsmgen/tests/integration/invoice/older"
)

func TestJobIsRecordedOnlyIfItsStepCommits(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, db *database) {
		in := newInvoices(db)
		in.addByHand(1, "Draft")
		tx, joined, _ := db.join()
		_, err := in.Fire(joined, 1, invoice.EventSend(500))
		require.NoError(t, err)
		require.NoError(t, tx.rollback())
		in.runDueAfter(0)
		assert.Empty(t, db.jobKeys())
		assert.Empty(t, in.called("Charge"))

		in.fire(invoice.EventSend(700))
		keys := db.jobKeys()
		require.Len(t, keys, 1)
		assert.Equal(t, sqlstore.Swept{}, db.sweepWith(in, 0))
		assert.Empty(t, in.called("Charge"), "a sweep runs no job")

		other := replicaOf(in)
		other.runDueAfter(0)
		assert.Equal(t, []string{"Charge " + keys[0], "Settle 700/1"}, other.called(""))
		assert.Equal(t, "Paid", in.state())
		assert.Empty(t, db.jobKeys())
		assert.Empty(t, in.get("memory"))
	})
}

func TestJobKnowsItsRowAndHasNoTransaction(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, db *database) {
		in := sentInvoice(db)
		in.on("Charge", func(ctx context.Context) error {
			assert.Equal(t, int64(1), sqlstore.Key[int64](ctx))
			assert.Equal(t, db.advance(0), sqlstore.Now(ctx))
			assert.Panics(t, func() { db.hookTx(ctx) })
			assert.Panics(t, func() { sqlstore.AfterCommit(ctx, func(context.Context) {}) })
			return nil
		})
		in.on("Settle", func(ctx context.Context) error {
			assert.Panics(t, func() { sqlstore.JobKey(ctx) })
			return nil
		})
		in.runDueAfter(time.Minute)
		assert.Equal(t, "Paid", in.state())
	})
}

func TestJobHoldsNoConnectionAndNoLock(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, db *database) {
		db.limitConnections(1)
		in := sentInvoice(db)
		in.on("Charge", func(ctx context.Context) error {
			_, err := in.Fire(ctx, 1, invoice.EventNote("from the job"))
			return err
		})
		in.startDue()()
		assert.Equal(t, []string{"Send", "Note from the job", "Settle 500/1"}, db.log())
		assert.Equal(t, "Paid", in.state())
	})
}

func TestJobsErrorIsItsResult(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, db *database) {
		in := sentInvoice(db)
		in.on("Charge", failWith(errBoom))
		in.runDueAfter(0)
		assert.Equal(t, []string{"job: Charged taken declined -> Draft"}, in.lastOfStory(1))
		assert.Empty(t, db.reported())
	})
}

func TestJobThatPanicsIsReportedAndRunsAgainWithItsKey(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, db *database) {
		in := sentInvoice(db)
		key := db.jobKeys()[0]
		in.on("Charge", func(context.Context) error { panic("no card") })
		in.runDueAfter(0)
		assert.Equal(t, "Charging", in.state())
		require.Len(t, db.reported(), 1)
		assert.ErrorContains(t, db.reported()[0], "no card")
		in.runDueAfter(2 * time.Second)
		assert.Equal(t, []string{"Charge " + key, "Charge " + key}, in.called("Charge"))
	})
}

func TestFinishedJobDoesNotRunAgainInTheSameVisit(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, db *database) {
		in := sentInvoice(db)
		in.on("Charge", failWith(errPending))
		in.runDueAfter(0)
		in.fire(invoice.EventHold(), invoice.EventRelease())
		other := replicaOf(in)
		other.runDueAfter(time.Minute)
		assert.Equal(t, "Charging", in.state())
		assert.Empty(t, other.called(""))
		assert.Empty(t, db.jobKeys())
	})
}

func TestRetryBacksOffAndKeepsTheKey(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, db *database) {
		in := sentInvoice(db)
		key := db.jobKeys()[0]
		in.on("Charge", failWith(fmt.Errorf("the bank: %w", sqlstore.Retry(errors.New("down \xff\x00"+strings.Repeat("é", 2000))))))
		var startedAt []int
		for second := range 9 {
			before := len(in.called("Charge"))
			in.runDueAfter(time.Second)
			if len(in.called("Charge")) > before {
				startedAt = append(startedAt, second)
			}
		}
		assert.Equal(t, []int{0, 1, 3, 7}, startedAt)
		assert.Len(t, db.reported(), 4)
		assert.Contains(t, db.column("SELECT last_error FROM jobs")[0], "the bank: down")

		in.on("Charge", nil)
		in.fire(invoice.EventHold(), invoice.EventRelease())
		in.runDueAfter(time.Minute)
		assert.Equal(t, slices.Repeat([]string{"Charge " + key}, 5), in.called("Charge"))
		assert.Equal(t, []string{"Settle 500/5"}, in.called("Settle"))
	})
}

func TestEachVisitHasANewKey(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, db *database) {
		in := newInvoices(db)
		in.insert(1)
		keys := db.jobKeys()
		in.fire(invoice.EventRecheck())
		keys = append(keys, db.jobKeys()...)
		in.fire(invoice.EventCancel(), invoice.EventRecheck())
		keys = append(keys, db.jobKeys()...)
		require.Len(t, keys, 3)
		assert.Len(t, slices.Compact(slices.Sorted(slices.Values(keys))), 3)
		in.runDueAfter(0)
		assert.Len(t, in.called("Check"), 1)
	})
}

// vetter is the hooks of the older invoice.
type vetter struct{}

func (vetter) Vet(context.Context) error { return sqlstore.Retry(errBoom) }

func TestJobKeepsItsKeyThroughARename(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, db *database) {
		in := newInvoices(db)
		store, err := storeOn[int64](db, in.table, func(s older.InvoiceState) (*older.InvoiceMachine, error) {
			return older.RestoreInvoiceMachine(vetter{}, s)
		}, db.options()...)
		require.NoError(t, err)
		old := chart[older.InvoiceState, older.InvoiceEvent]{store, in.script, in.table}
		old.insert(1)
		old.insert(2)
		old.runDueAfter(0)
		keys := db.jobKeys()

		in.fire(invoice.EventNote("saves row 1 under the new names"))
		in.on("Check", func(ctx context.Context) error {
			assert.Contains(t, keys, sqlstore.JobKey(ctx))
			assert.Equal(t, 2, sqlstore.Attempt(ctx))
			return nil
		})
		in.runDueAfter(time.Second)
		assert.Len(t, in.called("Check"), 2)
		assert.Equal(t, []string{"Draft", "Draft"}, db.column("SELECT state FROM invoices"))
	})
}

func TestResultAfterItsVisitIsDiscarded(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, db *database) {
		in := sentInvoice(db)
		gate := in.holdUp("Charge")
		wait := in.startDue()
		job := gate.next()
		in.fire(invoice.EventCancel())
		require.Error(t, job.Err(), "the job's context has ended by the time that Fire returns")
		gate.open()
		wait()
		assert.Equal(t, []string{"job: Charged discarded -> Draft"}, in.lastOfStory(1))
		assert.Empty(t, in.called("Settle"))
		assert.Equal(t, []string{"Discard Charged"}, in.called("Discard"))
		assert.Empty(t, db.reported())
	})
}

func TestResultNeverReachesALaterVisit(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, db *database) {
		in := sentInvoice(db)
		gate := in.holdUp("Charge")
		wait := in.startDue()
		gate.next()
		replicaOf(in).fire(invoice.EventCancel(), invoice.EventSend(700))
		gate.open()
		wait()
		assert.Equal(t, []string{"job: Charged discarded -> Charging", "job: Charged taken paid -> Paid"}, in.lastOfStory(2))
		assert.Equal(t, []string{"Settle 700/1"}, in.called("Settle"))
	})
}

func TestOverdueTimeoutBeatsAResult(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, db *database) {
		in := sentInvoice(db)
		in.on("Charge", func(context.Context) error {
			db.advance(time.Hour)
			return nil
		})
		in.runDueAfter(0)
		assert.Equal(t, []string{"timeout: GiveUp taken -> Overdue", "job: Charged discarded -> Overdue"}, in.lastOfStory(2))
	})
}

func TestJobRunsAgainIfItsResultsStepFails(t *testing.T) {
	t.Parallel()
	for name, failure := range map[string]func(context.Context) error{
		"error":                  failWith(errBoom),
		"panic":                  func(context.Context) error { panic(errBoom) },
		"another row is missing": failWith(errors.Join(errBoom, sqlstore.ErrNoRow)),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			onEach(t, func(t *testing.T, db *database) {
				in := sentInvoice(db)
				key := db.jobKeys()[0]
				before := in.everything()
				in.on("Settle 500/1", failure)
				in.runDueAfter(0)
				assert.Equal(t, before, in.everything())
				require.Len(t, db.reported(), 1)
				require.ErrorContains(t, db.reported()[0], "boom")

				in.runDueAfter(time.Second)
				assert.Equal(t, []string{"Charge " + key, "Charge " + key}, in.called("Charge"))
				assert.Equal(t, []string{"Send", "Settle 500/2"}, db.log())
			})
		})
	}
}

func TestJobOfADeletedRowIsDropped(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, db *database) {
		in := sentInvoice(db)
		in.on("Charge", func(ctx context.Context) error { return db.tryExec(ctx, "DELETE FROM invoices") })
		in.insert(2)
		db.exec("DELETE FROM invoices WHERE id = 2")
		in.runDueAfter(0)
		assert.Len(t, in.called("Charge"), 1)
		assert.Empty(t, in.called("Check"))
		assert.Empty(t, in.called("Settle"))
		assert.Empty(t, db.jobKeys())
		assert.Empty(t, db.reported())
	})
}

func TestJobOfADeletedRowNeverReachesANewRowWithItsKey(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, db *database) {
		in := newInvoices(db)
		in.insert(1)
		db.exec("DELETE FROM invoices")
		in.insert(1)
		in.runDueAfter(0)
		assert.Len(t, in.called("Check"), 1)
		assert.Empty(t, db.jobKeys())
	})
}

func TestRowsWrittenByHandGetTheirJobsFromASweep(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, db *database) {
		in := newInvoices(db)
		in.addByHand(1, "Checking")
		in.runDueAfter(0)
		assert.Equal(t, "Draft", in.state())

		in.addByHand(2, "Draft")
		in.runDueAfter(0)
		db.exec("UPDATE invoices SET state = 'Checking'")
		in.runDueAfter(0)
		assert.Len(t, in.called("Check"), 3)
		assert.Equal(t, []string{"Draft", "Draft"}, db.column("SELECT state FROM invoices"))
		assert.Empty(t, db.reported())
	})
}

func TestStateSetByHandEndsTheJob(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, db *database) {
		in := sentInvoice(db)
		in.set("state", "Paid")
		in.runDueAfter(0)
		assert.Empty(t, in.called("Charge"))
		assert.Empty(t, db.jobKeys())
		assert.Empty(t, in.get("memory"))
	})
}

func TestJobWhoseArgumentWasNeverStoredFails(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, db *database) {
		in := newInvoices(db)
		in.addByHand(1, "Charging")
		in.runDueAfter(0)
		assert.Empty(t, in.called("Charge"))
		assert.Equal(t, []string{"job: Charged taken declined -> Draft"}, in.story())
	})
}

func TestTablesCanShareSideTables(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, db *database) {
		first := sentInvoice(db)
		second := openInvoices(db, db.fullTable("bills", "id BIGINT", "id"))
		require.NoError(t, second.Migrate(t.Context()))
		second.insert(1)
		assert.False(t, first.fireOnce("id", invoice.EventNote("a")).Duplicate)
		assert.False(t, second.fireOnce("id", invoice.EventNote("b")).Duplicate)

		first.runDueAfter(0)
		assert.Equal(t, "Paid", first.state())
		assert.Equal(t, []string{"bills.state"}, db.column("SELECT machine FROM jobs"))
		_, err := first.PruneLog(t.Context(), 0)
		require.NoError(t, err)
		_, err = first.PruneEventIDs(t.Context(), 0)
		require.NoError(t, err)

		second.runDueAfter(0)
		assert.Empty(t, first.story())
		assert.Len(t, second.story(), 3)
		assert.True(t, second.fireOnce("id", invoice.EventNote("b")).Duplicate)
	})
}

func TestTwoMachinesInOneRowCanShareSideTables(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, db *database) {
		first := sentInvoice(db)
		db.exec("ALTER TABLE invoices ADD COLUMN refund TEXT")
		first.set("refund", "Draft")
		table := first.table
		table.State = "refund"
		table.Deadline = "refund_due"
		table.Timeouts = "refund_timeouts"
		table.Memory = "refund_memory"
		second := openInvoices(db, table)
		require.NoError(t, second.Migrate(t.Context()))
		first.fireOnce("id", invoice.EventNote("a"))
		assert.False(t, second.fireOnce("id", invoice.EventSend(20)).Duplicate)

		first.runDueAfter(0)
		second.runDueAfter(0)
		assert.Equal(t, []string{"Paid", "Paid"}, []string{first.state(), first.get("refund")})
		assert.Equal(t, []string{"caller: Send taken -> Charging", "job: Charged taken paid -> Paid"}, second.story())
	})
}
