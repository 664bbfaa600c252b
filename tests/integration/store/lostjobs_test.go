package store

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/fsmgen/fsmgen/tests/integration/invoice"
)

func TestSweepPutsBackALostJobWithItsKey(t *testing.T) {
	t.Parallel()
	for name, change := range map[string]string{
		"deleted":         "DELETE FROM jobs",
		"changed key":     "UPDATE invoices SET id = 2",
		"renamed machine": "UPDATE jobs SET machine = 'bills.state'",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			onEach(t, func(t *testing.T, db *database) {
				in := sentInvoice(db)
				key := db.jobKeys()[0]
				db.exec(change)
				in.runDueAfter(0)
				assert.Equal(t, []string{"Charge " + key}, in.called("Charge"))
				assert.Equal(t, []string{"Paid"}, db.column("SELECT state FROM invoices"))
				assert.Empty(t, db.jobKeys())
				assert.Empty(t, db.reported())
			})
		})
	}
}

func TestLostJobWhoseResultIsHeldGoesOnWaiting(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, db *database) {
		in := heldInvoice(db, errBoom)
		db.exec("DELETE FROM jobs")
		in.runDueAfter(time.Minute)
		assert.Equal(t, []string{""}, db.column("SELECT due FROM jobs"))

		in.fire(invoice.EventRelease())
		in.runDueAfter(0)
		assert.Equal(t, "Paid", in.state())
	})
}

func TestSweepPutsBackOnlyTheJobsThatAreLost(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, db *database) {
		w := newWideInvoices(db)
		w.addByHand(7, "Checking")
		db.sweepWith(w, 0)
		keys := db.jobKeys()
		db.exec("DELETE FROM jobs WHERE job_key = $1", keys[3])
		db.exec("UPDATE jobs SET attempts = 5")
		db.sweepWith(w, 0)
		assert.Equal(t, keys, db.jobKeys())
		assert.Equal(t, []string{"5", "5", "5", "0", "5", "5", "5"}, db.column("SELECT attempts FROM jobs ORDER BY job_key"))
	})
}
