package store

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fsmgen/fsmgen/runtime/sqlstore"
	"github.com/fsmgen/fsmgen/tests/integration/invoice"
	"github.com/fsmgen/fsmgen/tests/integration/ticket"
)

// unreadableMemories are for an invoice in the state Charging.
var unreadableMemories = map[string]string{
	"not JSON":              `{"format":1,`,
	"null":                  `null`,
	"a list":                `[]`,
	"no format":             `{}`,
	"no snapshot":           `{"format":1,"state":"Charging"}`,
	"a null snapshot":       `{"format":1,"state":"Charging","machine":null}`,
	"a newer format":        `{"format":2,"state":{"new":"shape"}}`,
	"a newer snapshot":      `{"format":1,"state":"Charging","machine":{"version":2,"machine":"Invoice","state":"Charging"}}`,
	"another machine":       `{"format":1,"state":"Charging","machine":{"version":1,"machine":"Player","state":"Charging"}}`,
	"a job with no key":     `{"format":1,"state":"Charging","machine":` + chargingSnapshot + `,"jobs":[{"name":"Collecting/Charged"}]}`,
	"jobs that are no list": `{"format":1,"state":"Charging","machine":` + chargingSnapshot + `,"jobs":7}`,
	"a wrong argument":      strings.Replace(chargingMemory, "500", `"five"`, 1),
	"an unknown job":        strings.ReplaceAll(chargingMemory, "Collecting/", "Dunning/"),
}

func TestUnreadableMemoryGivesATypedErrorAndChangesNothing(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, db *database) {
		in := sentInvoice(db)
		for name, text := range unreadableMemories {
			in.set("memory", text)
			before := in.everything()
			_, fireErr := in.Fire(t.Context(), 1, invoice.EventCancel())
			_, onceErr := in.FireOnce(t.Context(), 1, "id", invoice.EventCancel())
			_, _, actionsErr := in.Actions(t.Context(), 1)
			for _, err := range []error{fireErr, onceErr, actionsErr, in.Can(t.Context(), 1, invoice.EventCancel())} {
				assert.ErrorIs(t, err, sqlstore.ErrUnreadableMemory, name)
			}
			assert.Equal(t, before, in.everything(), name)
		}
	})
}

func TestTimeoutWaitsUntilItsRowsMemoryCanBeRead(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, db *database) {
		p := playingWith(db, "a")
		good := p.get("memory")
		timeouts := p.get("timeouts")
		p.set("memory", `{"format":2}`)
		db.advance(3 * time.Minute)
		assert.LessOrEqual(t, len(db.failingSeconds(p, 70)), 7)
		require.ErrorIs(t, db.reported()[0], sqlstore.ErrUnreadableMemory)
		assert.Equal(t, []string{`{"format":2}`, timeouts}, []string{p.get("memory"), p.get("timeouts")})

		p.set("memory", good)
		p.runDueAfter(time.Minute)
		assert.Equal(t, []string{"first", "a"}, db.loaded())
	})
}

func TestJobWaitsUntilItsRowCanBeRead(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, db *database) {
		in := newInvoices(db)
		in.addByHand(1, "Draft")
		for column, want := range map[string]error{
			"memory": sqlstore.ErrUnreadableMemory, "state": sqlstore.ErrUnknownState, "timeouts": sqlstore.ErrUnreadableTimeouts,
		} {
			in := replicaOf(in)
			in.set("state", "Draft")
			in.fire(invoice.EventSend(500))
			key := db.jobKeys()[0]
			good := in.get(column)
			in.set(column, `{"format":2}`)
			for range 10 {
				in.runDueAfter(time.Second)
			}
			assert.Empty(t, in.called("Charge"), "its result could not be stored, because of the column %s", column)
			assert.Equal(t, []string{"4"}, db.column("SELECT attempts FROM jobs"), column)
			require.ErrorIs(t, in.db.reported()[0], want)

			in.set(column, good)
			in.runDueAfter(time.Minute)
			assert.Equal(t, []string{"Charge " + key}, in.called("Charge"), column)
			assert.Equal(t, "Paid", in.state(), column)
		}
	})
}

func TestNewRowWithUnreadableMemoryHoldsUpNoOther(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, db *database) {
		in := newInvoices(db)
		in.addByHand(1, "Checking")
		in.addByHand(2, "Checking")
		in.set("memory", "?")
		assert.LessOrEqual(t, len(db.failingSeconds(in, 20)), 5)
		in.runDueAfter(0)
		assert.Equal(t, []string{"Checking", "Draft"}, db.column("SELECT state FROM invoices ORDER BY id"))

		in.set("memory", nil)
		in.runDueAfter(time.Minute)
		assert.Equal(t, "Draft", in.state())
	})
}

func TestMachineWithoutMemoryLeavesAnotherVersionsAlone(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, db *database) {
		table := db.table()
		table.Memory = "memory"
		store := newStore[int64](db, table)
		require.NoError(t, store.Migrate(t.Context()))
		db.add(1, "Left")
		_, err := store.Fire(t.Context(), 1, ticket.EventToRight())
		require.NoError(t, err)
		db.exec("UPDATE tickets SET memory = $1", chargingMemory)
		_, err = store.Fire(t.Context(), 1, ticket.EventToLeft())
		require.ErrorIs(t, err, sqlstore.ErrUnreadableMemory)
	})
}

func TestSweepMendsTheJobsOfARowWithALargeMemory(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, db *database) {
		in := sentInvoice(db)
		key := db.jobKeys()[0]
		padding := `"padding":"` + strings.Repeat("x", 100_000) + `",`
		in.set("memory", strings.Replace(in.get("memory"), "{", "{"+padding, 1))
		db.sweepWith(replicaOf(in), 0)
		assert.Equal(t, []string{key}, db.jobKeys(), "a recorded job stays")

		db.exec("DELETE FROM jobs")
		in.set("memory", `{"format":1,`+padding+`"state":"Charging","machine":`+chargingSnapshot+`}`)
		db.sweepWith(replicaOf(in), 0)
		assert.Len(t, db.jobKeys(), 1, "a missing job is recorded")
	})
}

func TestAnotherRowsUnreadableMemoryIsAnOrdinaryFailureOfATimeout(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, db *database) {
		p := playingWith(db)
		p.on("Eject", failWith(sqlstore.ErrUnreadableMemory))
		db.advance(3 * time.Minute)
		assert.Equal(t, []int{1, 2, 4, 8, 16}, db.failingSeconds(p, 20))
	})
}
