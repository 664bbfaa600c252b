package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fsmgen/fsmgen/examples/billing/provider"
	"github.com/fsmgen/fsmgen/runtime/sqlstore"
)

// onEachDatabase runs a test with an empty SQLite database, and with an empty PostgreSQL one.
func onEachDatabase(t *testing.T, test func(t *testing.T, database string)) {
	t.Run("SQLite", func(t *testing.T) { test(t, newSQLite(t)) })
	t.Run("PostgreSQL", func(t *testing.T) { test(t, newPostgres(t)) })
}

// session calls one replica.
type session struct {
	*replica
	t *testing.T
}

func startSession(t *testing.T, args ...string) session {
	r, err := startReplica(t, args...)
	require.NoError(t, err)
	return session{r, t}
}

func (s session) call(r request) response {
	s.t.Helper()
	resp, err := r.send(s.t.Context(), s.url)
	require.NoError(s.t, err)
	return resp
}

func (s session) expect(r request, status int, body string) {
	s.t.Helper()
	assert.Equal(s.t, response{status, body}, s.call(r))
}

func (s session) waitFor(id, state string) {
	s.t.Helper()
	require.EventuallyWithT(s.t, func(t *assert.CollectT) {
		resp, err := request{path: "/subscriptions/" + id}.send(s.t.Context(), s.url)
		assert.NoError(t, err)
		assert.Contains(t, resp.body, `"state":"`+state+`"`)
	}, time.Minute, 20*time.Millisecond)
}

func create(body string) request { return request{path: "/subscriptions", body: body} }
func post(body string) request   { return request{path: "/subscriptions/ada/events", body: body} }
func notify(body string) request { return request{path: "/webhooks", body: body} }

func TestCustomerPaysAfterADeclineAndPauses(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, database string) {
		s := startSession(t, "-db", database)
		get := request{path: "/subscriptions/ada"}
		s.expect(create(`{"id":"ada","price":900,"payment_method":"card_declined"}`), 201, `{"state":"incomplete+charging"}`)
		s.waitFor("ada", "incomplete+declined")
		s.expect(get, 200, `{"state":"incomplete+declined","actions":["set_payment_method","pay","cancel"]}`)

		s.expect(post(`{"event":"set_payment_method","payload":{"method":"bank"}}`), 200, `{"state":"incomplete+declined","duplicate":false}`)
		pay := post(`{"event":"pay"}`)
		pay.key = "first"
		s.expect(pay, 200, `{"state":"incomplete+charging","duplicate":false}`)
		s.waitFor("ada", "active+paid") // Only the stand-in's webhook can get it there today.
		s.expect(pay, 200, `{"state":"active+paid","duplicate":true}`)

		s.expect(post(`{"event":"pause"}`), 200, `{"state":"paused+paid","duplicate":false}`)
		s.expect(get, 200, `{"state":"paused+paid","actions":["set_payment_method","resume","cancel"]}`)
		s.expect(post(`{"event":"cancel"}`), 200, `{"state":"canceled+closed","duplicate":false}`)
		s.expect(get, 200, `{"state":"canceled+closed","actions":[]}`)

		var log []sqlstore.LogEntry
		require.NoError(t, json.Unmarshal([]byte(s.call(request{path: "/subscriptions/ada/log"}).body), &log))
		actors := map[string]string{}
		for _, entry := range log {
			if entry.Cause == sqlstore.CauseCaller {
				actors[entry.Event] = entry.Actor
			}
		}
		assert.Subset(t, actors, map[string]string{"pay": "customer", "notified": "provider"})
		later := s.call(request{path: fmt.Sprintf("/subscriptions/ada/log?after=%d", log[len(log)-1].Seq)})
		assert.NotContains(t, later.body, `"event":"cancel"`)
		s.stop(t, syscall.SIGINT)
	})
}

func TestBadInputChangesNothing(t *testing.T) {
	huge := strings.Repeat("x", maxBody)
	longKey := post(`{"event":"cancel"}`)
	longKey.key = strings.Repeat("k", 249)
	cases := []struct {
		request
		status  int
		message string
	}{
		{create(`{"id":`), 400, "unexpected EOF"},
		{create(`{"id":"bob","price":900,"trial":3}`), 400, "unknown field"},
		{create(`{"id":"bob","price":900,"trial_days":3} {}`), 400, "text follows"},
		{create(`{"id":"` + huge + `"}`), 413, "64 KiB"},
		{create(`{"id":"bob","price":-1,"trial_days":3}`), 422, "price"},
		{create(`{"id":"bob","price":900,"trial_days":9999}`), 422, "trial_days"},
		{create(`{"id":"bob","price":900}`), 422, "needs a payment_method"},
		{create(`{"id":"bob","price":900,"payment_method":"\u0000"}`), 422, "payment_method must be"},
		{create(`{"id":"b/b","price":900,"trial_days":3}`), 422, "id must be"},
		{create(`{"id":"ada","price":1,"payment_method":"card"}`), 409, "already exists"},

		{post(`{"event":`), 400, ""},
		{post(`{"event":"refund"}`), 400, "refund"},
		{post(`{"event":"trial_ended"}`), 400, "trial_ended"},
		{post(`{"event":"notified","payload":{"charge":"ch_1","status":"succeeded"}}`), 400, "notified"},
		{post(`{"event":"extend_trial","payload":{"days":"3"}}`), 400, "days"},
		{post(`{"event":"set_payment_method","payload":{"method":"` + huge + `"}}`), 413, "64 KiB"},
		{post(`{"event":"extend_trial","payload":{"days":-3}}`), 422, "at least 1"},
		{post(`{"event":"extend_trial","payload":{"days":725}}`), 422, "within 730 days"},
		{post(`{"event":"extend_trial","payload":{"days":9223372036854775807}}`), 422, "within 730 days"},
		{post(`{"event":"set_payment_method","payload":{"method":""}}`), 422, "method must be"},
		{post(`{"event":"resume"}`), 409, "not paused"},
		{longKey, 400, "longer than 248 bytes"},
		{request{path: "/subscriptions/bob/events", body: `{"event":"cancel"}`}, 404, "no such subscription"},

		{notify(`[]`), 400, "malformed"},
		{notify(`{"charge":{"id":"ch_1","subscription":"ada","status":"succeeded"}}`), 400, "needs id"},
		{notify(`{"id":"e","charge":{"id":"ch_1","subscription":"ada","status":"maybe"}}`), 400, "status"},
		{notify(`{"id":"e\u0000","charge":{"id":"ch_1","subscription":"ada","status":"declined"}}`), 400, ""},
		{notify(`{"id":"e","charge":{"id":"\u0000","subscription":"ada","status":"declined"}}`), 422, "charge.id"},
		{notify(`{"id":"e","charge":{"id":"ch_1","subscription":"bob","status":"declined"}}`), 404, "no such subscription"},

		{request{path: "/subscriptions/bob"}, 404, "no such subscription"},
		{request{path: "/subscriptions/%00"}, 404, "no such subscription"},
		{request{path: "/subscriptions/bob/log"}, 404, "no such subscription"},
		{request{path: "/subscriptions/ada/log?after=x"}, 400, "after must be"},
	}
	onEachDatabase(t, func(t *testing.T, database string) {
		s := startSession(t, "-db", database)
		db, _, err := openDatabase(database)
		require.NoError(t, err)
		defer func() { _ = db.Close() }()
		contents := func() (all string) {
			require.NoError(t, db.QueryRow(`SELECT state || price || payment_method || period_end || timeouts
				|| (SELECT count(*) FROM subscriptions) || (SELECT count(*) FROM invoices) || (SELECT count(*) FROM subscription_log)
				|| (SELECT count(*) FROM subscription_event_ids) FROM subscriptions`).Scan(&all))
			return all
		}
		s.expect(create(`{"id":"ada","price":900,"trial_days":14}`), 201, `{"state":"trialing+none"}`)
		before := contents()
		for _, c := range cases {
			resp := s.call(c.request)
			assert.Equal(t, c.status, resp.status, "%s %.80s: %s", c.path, c.body, resp.body)
			assert.Contains(t, resp.body, c.message)
		}
		assert.Equal(t, before, contents())
	})
}

func TestChargeThatHangsAtShutdownIsFinishedAfterTheRestart(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, database string) {
		standIn := provider.NewStandIn(0, nil)
		server := httptest.NewServer(standIn)
		defer server.Close()
		defer standIn.Close()
		args := []string{"-db", database, "-provider", server.URL, "-provider-timeout", "1h"}

		s := startSession(t, args...)
		assert.Equal(t, http.StatusCreated, s.call(create(`{"id":"ada","price":900,"payment_method":"hang"}`)).status)
		require.Eventually(t, func() bool { return len(standIn.Ledger()) == 1 }, time.Minute, 10*time.Millisecond)
		s.stop(t, syscall.SIGTERM)

		startSession(t, args...).waitFor("ada", "active+paid")
		ledger := standIn.Ledger()
		require.Len(t, ledger, 1)
		assert.Equal(t, 2, ledger[0].Requests)
	})
}

func TestBadFlagsAreNamed(t *testing.T) {
	for arg, message := range map[string]string{
		"-day=0s":       "-day must be",
		"-db=":          "-db must be",
		"-db=host=db":   "-db must be",
		"-provider=foo": "-provider must be",
		"-lease=0s":     "lease must be",
		"serve":         `unexpected argument "serve"`,
	} {
		_, err := startReplica(t, "-db", newSQLite(t), arg)
		assert.ErrorContains(t, err, message)
	}
}
