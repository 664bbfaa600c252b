package store

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/fsmgen/fsmgen/runtime/sqlstore"
	"github.com/fsmgen/fsmgen/tests/integration/invoice"
	"github.com/fsmgen/fsmgen/tests/integration/player"
)

// The values in this file are as the release that introduced them wrote them. Every later release must read them, so never change one.
const (
	asleepMemory = `{"format":1,"state":"Asleep","machine":{"version":1,"machine":"Player","state":"Asleep",` +
		`"history":{"On":"Idle+Muted"},"deferred":[{"event":"Add","payload":{"track":"a"}}]}}`
	chargeKey        = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	chargingSnapshot = `{"version":1,"machine":"Invoice","state":"Charging","jobs":[{"name":"Collecting/Charged","args":{"cents":500}}]}`
	chargingMemory   = `{"format":1,"state":"Charging","machine":` + chargingSnapshot + `,"jobs":[{"name":"Collecting/Charged","key":"` + chargeKey + `"}]}`
	heldMemory       = `{"format":1,"state":"Held","machine":{"version":1,"machine":"Invoice","state":"Held",` +
		`"jobs":[{"name":"Collecting/Charged","args":{"cents":500}}]},"jobs":[{"name":"Collecting/Charged","key":"` + chargeKey + `","waiting":true}]}`
	heldResultMemory = `{"format":1,"state":"Held","machine":{"version":1,"machine":"Invoice","state":"Held",` +
		`"deferred":[{"event":"Charged","payload":{"receipt":"500/1","err":null}}],"resultOf":{"0":"Collecting/Charged"},` +
		`"jobs":[{"name":"Collecting/Charged","args":{"cents":500}}]},"jobs":[{"name":"Collecting/Charged","key":"` + chargeKey + `","waiting":true}]}`
	dozyMemory = `{"format":1,"state":"Asleep","machine":{"version":1,"machine":"Player","state":"Asleep",` +
		`"deferred":[{"event":"Doze"}],"firedBy":{"0":"On/Doze"}}}`
)

func TestMemoryOfFormat1IsRead(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, db *database) {
		p := newPlayers(db)
		p.addByHand(1, "Asleep")
		p.set("memory", asleepMemory)
		assert.Equal(t, "Playing+Muted", p.fire(player.EventWake()).State.String())
		assert.Equal(t, []string{"a"}, db.loaded())

		p.set("state", "Asleep")
		p.set("memory", dozyMemory)
		assert.Equal(t, "Idle+Loud", p.fire(player.EventWake()).State.String(), "the time-out has started again, so its old event is void")
	})
}

func TestSideTablesOfFormat1AreRead(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, db *database) {
		in := newInvoices(db)
		in.addByHand(1, "Charging")
		in.set("memory", chargingMemory)
		const unixMilli = 1893456000000
		at := db.timeAt(unixMilli)
		db.exec("INSERT INTO jobs (job_key, machine, row_id, name, due, attempts, last_error) " +
			"VALUES ('" + chargeKey + "', 'invoices.state', 1, 'Collecting/Charged', " + at + ", 2, 'the bank is down')")
		db.exec("INSERT INTO transitions (machine, row_id, logged_at, from_state, event, effect, outcome, to_state, cause, actor, event_id, payload) " +
			"VALUES ('invoices.state', 1, " + at + `, 'Draft', 'Send', 'taken', '', 'Charging', 'caller', 'ann', 'e1', '{"cents":500}')`)
		db.exec("INSERT INTO event_ids (machine, row_id, event_id, received_at, from_state, event, effect, outcome, to_state) " +
			"VALUES ('invoices.state', 1, 'e1', " + at + ", 'Draft', 'Send', 'taken', '', 'Charging')")

		assert.Equal(t, []sqlstore.LogEntry{{
			Seq: 1, Time: time.UnixMilli(unixMilli).UTC(), From: "Draft", Event: "Send", Effect: sqlstore.EffectTaken, To: "Charging",
			Cause: sqlstore.CauseCaller, Actor: "ann", EventID: "e1", Payload: json.RawMessage(`{"cents":500}`),
		}}, in.entries())
		assert.Equal(t, sqlstore.Result[invoice.State]{
			State: invoice.StateCharging, From: invoice.StateDraft, To: invoice.StateCharging, Duplicate: true,
		}, in.fireOnce("e1", invoice.EventSend(500)))
		in.runDueAfter(0)
		assert.Equal(t, []string{"Charge " + chargeKey, "Settle 500/3"}, in.called(""))
	})
}

func TestWaitingJobsOfFormat1AreRead(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, db *database) {
		table := newInvoices(db).table
		for memory, want := range map[string][]string{heldMemory: {"Charge " + chargeKey, "Settle 500/2"}, heldResultMemory: {"Settle 500/1"}} {
			in := openInvoices(db, table)
			in.addByHand(1, "Held")
			in.set("memory", memory)
			db.exec("INSERT INTO jobs (job_key, machine, row_id, name, due, attempts) VALUES ($1, 'invoices.state', 1, 'Collecting/Charged', NULL, 1)", chargeKey)
			in.runDueAfter(0)
			assert.Empty(t, in.called(""))
			in.fire(invoice.EventRelease())
			in.runDueAfter(0)
			assert.Equal(t, want, in.called(""))
			db.exec("DELETE FROM invoices")
		}
	})
}
