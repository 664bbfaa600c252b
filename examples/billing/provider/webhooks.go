package provider

import (
	"bytes"
	"encoding/json"
	"io"
	"math/rand/v2"
	"net/http"
	"sync"
	"time"
)

// lateness is how many times the stand-in's delay a webhook may be late.
const lateness = 40

// webhookClient limits its connections, so that a backlog of webhooks cannot use up the receiver's sockets.
var webhookClient = &http.Client{Timeout: time.Minute, Transport: &http.Transport{MaxConnsPerHost: 8, MaxIdleConnsPerHost: 8}}

// settle gives a charge its outcome after a while, and then sends the webhook three times.
func (s *StandIn) settle(entry *Entry, outcome Status) {
	if !s.sleep(rand.N(s.delay + 1)) {
		return
	}
	s.mu.Lock()
	entry.Status = outcome
	body, _ := json.Marshal(Webhook{ID: "evt_" + entry.ID, Charge: entry.Charge})
	s.mu.Unlock()

	var first time.Duration
	last := rand.N(lateness*s.delay + 1)
	if entry.Method == Random && rand.IntN(4) == 0 {
		first = last
	}
	var copies sync.WaitGroup
	for _, wait := range []time.Duration{first, first, last} {
		copies.Go(func() { s.deliver(entry, body, wait) })
	}
	copies.Wait()

	s.mu.Lock()
	s.unsent--
	s.mu.Unlock()
}

// deliver waits, and then posts a webhook until it is accepted or the stand-in is closed.
func (s *StandIn) deliver(entry *Entry, body []byte, wait time.Duration) {
	for s.webhookURL != nil && s.sleep(wait) {
		accepted := s.post(s.webhookURL(), body)
		if accepted {
			s.mu.Lock()
			entry.Webhooks++
			s.mu.Unlock()
			return
		}
		wait = 100*time.Millisecond + rand.N(time.Second)
	}
}

func (s *StandIn) post(url string, body []byte) (accepted bool) {
	req, err := http.NewRequestWithContext(s.ctx, http.MethodPost, url, bytes.NewReader(body))
	if err != nil {
		return false
	}
	resp, err := webhookClient.Do(req)
	if err != nil {
		return false
	}
	defer func() { _ = resp.Body.Close() }()
	// Reading the reply lets the connection be used again.
	_, _ = io.Copy(io.Discard, resp.Body)
	return resp.StatusCode/100 == 2
}

// sleep waits, and reports whether the stand-in is still open.
func (s *StandIn) sleep(d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-s.ctx.Done():
		return false
	}
}
