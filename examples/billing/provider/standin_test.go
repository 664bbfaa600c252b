package provider

import (
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func start(t *testing.T, webhookURL func() string) (*StandIn, Client) {
	standIn := NewStandIn(time.Millisecond, webhookURL)
	server := httptest.NewServer(standIn)
	t.Cleanup(server.Close)
	t.Cleanup(standIn.Close)
	return standIn, Client{URL: server.URL, Timeout: time.Minute}
}

func TestOneKeyMakesOneChargeWhateverGoesWrong(t *testing.T) {
	for method, chargedAtFirst := range map[string]bool{FailBefore: false, FailAfter: true, Hang: true} {
		t.Run(method, func(t *testing.T) {
			standIn, client := start(t, nil)
			request := Request{Subscription: "ada", Invoice: 1, Amount: 900, Method: method}
			impatient := client
			if method == Hang {
				impatient.Timeout = time.Second
			}
			_, err := impatient.Charge(t.Context(), "key", request)
			require.Error(t, err)
			assert.Equal(t, chargedAtFirst, standIn.Ledger()[0].ID != "")

			charge, err := client.Charge(t.Context(), "key", request)
			require.NoError(t, err)
			assert.Equal(t, Succeeded, charge.Status)
			assert.Equal(t, []Entry{{Charge: charge, Key: "key", Behaviour: method, Requests: 2}}, standIn.Ledger())

			request.Amount++
			_, err = client.Charge(t.Context(), "key", request)
			require.ErrorContains(t, err, "409")
		})
	}
}

func TestWebhookIsRepeatedUntilThreeCopiesAreAccepted(t *testing.T) {
	var received atomic.Int64
	receiver := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		hook, err := ReadWebhook(r.Body)
		assert.NoError(t, err)
		assert.Equal(t, Declined, hook.Charge.Status)
		if received.Add(1) == 1 {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	}))
	defer receiver.Close()
	standIn, client := start(t, func() string { return receiver.URL })

	charge, err := client.Charge(t.Context(), "key", Request{Subscription: "ada", Method: BankDeclined})
	require.NoError(t, err)
	assert.Equal(t, Pending, charge.Status)
	require.Eventually(t, standIn.Idle, time.Minute, time.Millisecond)
	assert.EqualValues(t, 4, received.Load())
	assert.Equal(t, 3, standIn.Ledger()[0].Webhooks)
}
