package store

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fsmgen/fsmgen/tests/integration/invoice"
)

// heldInvoice returns an invoice that has deferred its job's result. failure is the error in that result.
func heldInvoice(db *database, failure error) invoices {
	in := sentInvoice(db)
	in.fire(invoice.EventHold())
	in.on("Charge", failWith(failure))
	in.runDueAfter(0)
	in.on("Charge", nil)
	require.Equal(db.t, []string{"job: Charged deferred -> Held"}, in.lastOfStory(1))
	return in
}

func TestRowHoldsAJobsDeferredResult(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, db *database) {
		in := heldInvoice(db, nil)
		other := replicaOf(in)
		other.fire(invoice.EventNote("leaves no state"), invoice.EventHold())
		other.runDueAfter(10 * time.Minute)
		assert.Equal(t, invoice.StatePaid, other.fire(invoice.EventRelease()).State)
		assert.Equal(t, []string{"Note leaves no state", "Settle 500/1"}, other.called(""))
		assert.Equal(t, []string{"deferred: Charged taken paid -> Paid"}, in.lastOfStory(1))
		assert.Empty(t, in.called("Discard"))
		assert.Empty(t, db.jobKeys())
	})
}

func TestHeldResultFinishesItsJobEvenIfTheVisitGoesOn(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, db *database) {
		in := sentInvoice(db)
		in.fire(invoice.EventHold())
		in.runDueAfter(0)
		in.on("Settle", failWith(errPending))
		in.fire(invoice.EventRelease(), invoice.EventHold(), invoice.EventRelease())
		in.runDueAfter(time.Minute)
		assert.Equal(t, "Charging", in.state())
		assert.Len(t, in.called("Charge"), 1)
		assert.Len(t, in.called("Settle"), 1)
		assert.Empty(t, db.jobKeys())
	})
}

func TestHeldResultIsDiscardedWithItsVisit(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, db *database) {
		in := heldInvoice(db, nil)
		in.fire(invoice.EventCancel())
		assert.Equal(t, []string{"deferred: Charged discarded -> Draft"}, in.lastOfStory(1))
		assert.Len(t, in.called("Discard"), 1)
		assert.Empty(t, db.jobKeys())
		assert.Empty(t, in.get("memory"))
		assert.Empty(t, db.reported())
	})
}

func TestHeldResultNeverReachesAVisitThatWasBegunByHand(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, db *database) {
		in := heldInvoice(db, nil)
		in.set("state", "Charging")
		in.fire(invoice.EventNote("a"))
		assert.Empty(t, in.called("Settle"))
		assert.Equal(t, []string{"0"}, db.column("SELECT attempts FROM jobs"), "the new visit has a job of its own")
	})
}

func TestJobRunsAgainIfItsHeldResultsStepFails(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, db *database) {
		in := heldInvoice(db, nil)
		key := db.jobKeys()[0]
		in.on("Settle 500/1", failWith(errBoom))
		assert.Equal(t, invoice.StateCharging, in.fire(invoice.EventRelease()).State)
		require.Len(t, db.reported(), 1)
		require.ErrorIs(t, db.reported()[0], errBoom)

		in.runDueAfter(time.Second)
		assert.Equal(t, []string{"Charge " + key, "Charge " + key}, in.called("Charge"))
		assert.Equal(t, []string{"Send", "Settle 500/2"}, db.log())
		assert.Empty(t, db.jobKeys())
	})
}

func TestJobWhoseErrorIsDeferredRunsAgainOnceAStateIsLeft(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, db *database) {
		in := heldInvoice(db, errBoom)
		key := db.jobKeys()[0]
		in.on("Charge", failWith(errBoom))
		in.fire(invoice.EventNote("leaves no state"))
		in.runDueAfter(10 * time.Minute)
		assert.Len(t, in.called("Charge"), 1)

		in.fire(invoice.EventHold())
		in.runDueAfter(0)
		assert.Len(t, in.called("Charge"), 2)

		in.fire(invoice.EventRelease())
		in.runDueAfter(0)
		assert.Equal(t, slices.Repeat([]string{"Charge " + key}, 3), in.called("Charge"))
		assert.Equal(t, []string{"job: Charged taken declined -> Draft"}, in.lastOfStory(1))
		assert.Len(t, in.called("Discard"), 2)
		assert.Empty(t, db.jobKeys())
	})
}
