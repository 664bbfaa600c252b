package store

import (
	"database/sql"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fsmgen/fsmgen/runtime/sqlstore"
	"github.com/fsmgen/fsmgen/tests/integration/invoice"
	"github.com/fsmgen/fsmgen/tests/integration/player"
	"github.com/fsmgen/fsmgen/tests/integration/ticket"
)

func TestNewRefusesABadTable(t *testing.T) {
	t.Parallel()
	for _, test := range []struct {
		want   string
		change func(*sqlstore.Table)
	}{
		{"Key or Keys, and not both", func(table *sqlstore.Table) { table.Keys = []string{"a", "b"} }},
		{"one of its Keys is empty", func(table *sqlstore.Table) { setKeys(table, "a", "") }},
		{"one column is given two jobs", func(table *sqlstore.Table) { setKeys(table, "a", "a") }},
		{"must be a struct with 2 fields, and not int64", func(table *sqlstore.Table) { setKeys(table, "a", "b") }},
		{"one column is given two jobs", func(table *sqlstore.Table) { table.Memory = table.Timeouts }},
		{"with Jobs, it needs Memory", func(table *sqlstore.Table) { table.Memory = "" }},
		{"the machine has jobs, so the Table needs Jobs", func(table *sqlstore.Table) { table.Jobs = "" }},
		{"must be different tables", func(table *sqlstore.Table) { table.Log = table.Name }},
		{"must be different tables", func(table *sqlstore.Table) { table.EventIDs = table.Jobs }},
		{"a name holds a NUL", func(table *sqlstore.Table) { table.Log = "a\x00" }},
	} {
		table := unusedTable()
		test.change(&table)
		assert.ErrorContains(t, newErrorOf[int64](table), test.want)
	}

	_, err := sqlstore.New[int64](new(sql.DB), sqlstore.Table{Dialect: sqlstore.SQLite, Name: "a", Key: "id", State: "state"}, new(script).restorePlayer)
	assert.ErrorContains(t, err, "the Table needs Memory")
}

func TestNewRefusesAKeyTypeThatDoesNotFitTheKeys(t *testing.T) {
	t.Parallel()
	table := unusedTable()
	setKeys(&table, "a", "b")
	require.NoError(t, newErrorOf[struct{ A, B int }](table))
	assert.ErrorContains(t, newErrorOf[struct{ A, B, C int }](table), "a struct with 2 fields")
	assert.ErrorContains(t, newErrorOf[struct{ A, b int }](table), "field b of the key's type must be exported")
	assert.ErrorContains(t, newErrorOf[struct{ A, B [16]byte }](table), "field A of the key's type")
}

func TestNewRefusesABadOption(t *testing.T) {
	t.Parallel()
	for want, option := range map[string]sqlstore.Option{
		"job workers must be positive":  sqlstore.WithJobWorkers(0),
		"at least 1s, not -1ns":         sqlstore.WithLogRetention(-1),
		"log's retention must be at":    sqlstore.WithLogRetention(30),
		"ids' retention must be at":     sqlstore.WithEventIDRetention(30),
		"job lease must be at least":    sqlstore.WithJobLease(30),
		"job limit must be at least":    sqlstore.WithJobLimit(30),
		"grace must not be negative":    sqlstore.WithShutdownGrace(-1),
		"error handler must not be nil": sqlstore.WithErrorHandler(nil),
	} {
		assert.ErrorContains(t, newErrorOf[int64](unusedTable(), option), want)
	}
}

// unusedTable is a good one for invoices, which is in no database.
func unusedTable() sqlstore.Table {
	return (&database{backend: sqlite}).describeFullTable("invoices", "id")
}

func setKeys(table *sqlstore.Table, keys ...string) {
	table.Key = ""
	table.Keys = keys
}

func newErrorOf[K comparable](table sqlstore.Table, options ...sqlstore.Option) error {
	_, err := sqlstore.New[K](new(sql.DB), table, new(script).restoreInvoice, options...)
	return err
}

func TestNilClockLeavesTheDefault(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, db *database) {
		db.add(1, "Left")
		store, err := storeOn[int64](db, db.table(), db.restoreTicket, sqlstore.WithClock(nil))
		require.NoError(t, err)
		require.NoError(t, store.RunDue(t.Context()))
		due, _, err := store.NextDue(t.Context())
		require.NoError(t, err)
		assert.WithinDuration(t, time.Now().Add(time.Minute), due, 30*time.Second)
	})
}

func TestCallsThatNeedASideTableSayWhich(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, db *database) {
		db.add(1, "Left")
		_, err := db.store.FireOnce(t.Context(), 1, "id", ticket.EventClose())
		require.ErrorContains(t, err, "names no EventIDs")
		_, err = db.store.PruneEventIDs(t.Context(), 0)
		require.ErrorContains(t, err, "names no EventIDs")
		_, err = db.store.ReadLog(t.Context(), 1, 0, 1)
		require.ErrorContains(t, err, "names no Log")
		_, err = db.store.PruneLog(t.Context(), 0)
		require.ErrorContains(t, err, "names no Log")
		assert.Equal(t, []string{"Left"}, db.states())
	})
}

func TestZeroEventChangesNothing(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, db *database) {
		p := onePlayer(db, sqlstore.WithLoggedPayloads())
		before := p.everything()
		_, err := p.FireOnce(t.Context(), 1, "id", player.Event{})
		require.ErrorAs(t, err, new(*player.StepError))
		require.ErrorContains(t, err, "the zero event")
		assert.Equal(t, before, p.everything())
	})
}

func TestReadEventTakesOnlyWhatMayComeFromOutside(t *testing.T) {
	t.Parallel()
	ev, err := sqlstore.ReadEvent[invoice.Event](strings.NewReader(`{"event":"Send","payload":{"cents":500}}`))
	require.NoError(t, err)
	assert.Equal(t, invoice.EventSend(500), ev)
	for _, text := range []string{
		`{"event":"GiveUp"}`, `{"event":"Charged","payload":{"receipt":"mine","err":null}}`, `{"event":"Vetted","payload":{"err":null}}`,
	} {
		_, err := sqlstore.ReadEvent[invoice.Event](strings.NewReader(text))
		require.ErrorIs(t, err, sqlstore.ErrBadEvent, text)
		require.ErrorIs(t, err, invoice.ErrUnknownName, text)
	}
}

func TestKeyThatTheColumnCannotHoldFindsNoRow(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, db *database) {
		db.add(1, "Left")
		store := newStore[string](db, db.table())
		for _, key := range []string{"\xff", "a\x00", "one"} {
			_, err := store.Fire(t.Context(), key, ticket.EventToRight())
			assert.ErrorIs(t, err, sqlstore.ErrNoRow, "%q", key)
		}
	})
}
