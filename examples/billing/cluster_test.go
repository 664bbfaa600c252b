package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fsmgen/fsmgen/examples/billing/provider"
)

const replicas = 3

// cluster is three replicas and their provider, with the means to kill the replicas.
type cluster struct {
	t           *testing.T
	database    string
	day         time.Duration
	standIn     *provider.StandIn
	providerURL string

	// charged receives the charges that have just been made, whenever killAfterCharge is waiting for one.
	charged chan heldAnswer

	mu sync.Mutex
	// running has nil for a replica that is down.
	running [replicas]*replica

	// disruption is held while a replica or the database is down, since a replica cannot start without the database.
	disruption sync.Mutex
	kills      int
	// orphans has the charges whose replica was killed before it got the answer. It maps each key to its requests until then.
	orphans map[string]int
}

// heldAnswer is a charge whose answer the provider holds back until release is closed.
type heldAnswer struct {
	replica int
	key     string
	release chan struct{}
}

// startCluster starts the replicas at once, on a database that has no tables yet.
func startCluster(t *testing.T, database string, day time.Duration) *cluster {
	c := &cluster{t: t, database: database, day: day, charged: make(chan heldAnswer), orphans: map[string]int{}}
	c.standIn = provider.NewStandIn(day, func() string { return c.anyURL() + "/webhooks" })
	mux := http.NewServeMux()
	for i := range replicas {
		// Each replica has its own path, so that we know which one made a charge.
		prefix := "/" + strconv.Itoa(i)
		mux.Handle(prefix+"/", http.StripPrefix(prefix, c.providerFor(i)))
	}
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	t.Cleanup(c.standIn.Close)
	c.providerURL = server.URL

	var all sync.WaitGroup
	for i := range replicas {
		all.Go(func() { c.start(i) })
	}
	all.Wait()
	require.False(t, t.Failed())
	return c
}

func (c *cluster) providerFor(replica int) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		answer := httptest.NewRecorder()
		c.standIn.ServeHTTP(answer, r)
		if r.Method == http.MethodPost && answer.Code == http.StatusOK {
			held := heldAnswer{replica, r.Header.Get("Idempotency-Key"), make(chan struct{})}
			select {
			case c.charged <- held:
				<-held.release
			default:
			}
		}
		w.WriteHeader(answer.Code)
		_, _ = answer.Body.WriteTo(w)
	}
}

func (c *cluster) start(i int) {
	r, err := startReplica(c.t, "-db", c.database, "-day", c.day.String(), "-lease", "3s",
		"-provider", fmt.Sprintf("%s/%d", c.providerURL, i), "-provider-timeout", "2s")
	assert.NoError(c.t, err)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.running[i] = r
}

// anyURL plays the load balancer. It returns "" if the replica that it picks is down.
func (c *cluster) anyURL() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	if r := c.running[rand.IntN(replicas)]; r != nil {
		return r.url
	}
	return ""
}

// killUntil keeps killing replicas until ctx ends. Every other kill comes at the worst moment.
func (c *cluster) killUntil(ctx context.Context) {
	for sleep(ctx, time.Second+rand.N(2*c.day)) && !c.t.Failed() {
		c.disruption.Lock()
		if c.kills%2 == 0 {
			c.killAfterCharge()
		} else {
			c.replace(rand.IntN(replicas))
		}
		c.disruption.Unlock()
	}
}

// killAfterCharge kills the next replica that makes a charge, before it learns the outcome.
func (c *cluster) killAfterCharge() {
	select {
	case held := <-c.charged:
		ledger := c.standIn.Ledger()
		i := slices.IndexFunc(ledger, func(entry provider.Entry) bool { return entry.Key == held.key })
		c.orphans[held.key] = ledger[i].Requests
		c.replace(held.replica)
		close(held.release)
	case <-time.After(time.Second):
	}
}

// replace kills a replica and starts another in its place.
func (c *cluster) replace(i int) {
	c.mu.Lock()
	victim := c.running[i]
	c.running[i] = nil
	c.mu.Unlock()
	victim.kill()
	assert.Equal(c.t, "signal: killed", victim.process.ProcessState.String(), "it had already ended: %s", &victim.output)
	c.kills++
	c.start(i)
}

// insist repeats a request until it has a definite answer, as a careful client does. It gives up if ctx ends.
func (c *cluster) insist(ctx context.Context, r request) (response, bool) {
	for {
		resp, err := r.send(ctx, c.anyURL())
		if err == nil && resp.status < http.StatusInternalServerError {
			return resp, true
		}
		if !sleep(ctx, 50*time.Millisecond) {
			return response{}, false
		}
	}
}

// sleep waits, and reports whether ctx still lasts.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}
