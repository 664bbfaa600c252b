package provider

import (
	"context"
	cryptorand "crypto/rand"
	"encoding/json"
	"io"
	"math/rand/v2"
	"net/http"
	"sync"
	"time"
)

// The stand-in's payment methods. Like a real provider's test cards, each has its own behaviour.
// The stand-in declines any other method.
const (
	Card         = "card"          // It succeeds at once.
	CardDeclined = "card_declined" // It is declined at once.
	Bank         = "bank"          // It is pending, and succeeds later.
	BankDeclined = "bank_declined" // It is pending, and is declined later.
	FailBefore   = "fail_before"   // The first request fails without charging, and a repeat succeeds.
	FailAfter    = "fail_after"    // The first request charges the customer, and then fails.
	Hang         = "hang"          // The first request charges the customer, and never answers.
	Random       = "random"        // Each charge behaves as one of the others, and some have only late webhooks.
)

// Entry is a line of the stand-in's ledger. There is one for each idempotency key.
type Entry struct {
	// Charge has no ID if the only request so far failed before charging.
	Charge
	Key string `json:"key"`
	// Behaviour is the payment method, or the one that was chosen for Random.
	Behaviour string `json:"behaviour"`
	// Requests counts the requests that had this key.
	Requests int `json:"requests"`
	// Webhooks counts the copies of the charge's webhook that were accepted.
	Webhooks int `json:"webhooks"`
}

// StandIn is an HTTP handler that plays the provider. It keeps its ledger in memory.
type StandIn struct {
	http.Handler
	webhookURL func() string
	delay      time.Duration

	// ctx ends when the stand-in is closed. That stops the goroutines which senders counts.
	ctx     context.Context
	cancel  context.CancelFunc
	senders sync.WaitGroup

	mu          sync.Mutex
	ledger      []*Entry
	byKey, byID map[string]*Entry
	// unsent counts the charges whose webhooks have not all been accepted.
	unsent int
}

// NewStandIn returns a provider whose pending charges settle within delay. It sends each webhook twice at once,
// and again up to 40 times that delay later. It repeats each copy until it is accepted, and asks webhookURL
// where to send it each time. If webhookURL is nil, the webhooks are lost.
func NewStandIn(delay time.Duration, webhookURL func() string) *StandIn {
	mux := http.NewServeMux()
	s := &StandIn{Handler: mux, webhookURL: webhookURL, delay: delay, byKey: map[string]*Entry{}, byID: map[string]*Entry{}}
	s.ctx, s.cancel = context.WithCancel(context.Background())
	mux.HandleFunc("POST /charges", s.serveCharge)
	mux.HandleFunc("GET /charges/{id}", s.serveLookUp)
	mux.HandleFunc("GET /ledger", func(w http.ResponseWriter, _ *http.Request) { _ = json.NewEncoder(w).Encode(s.Ledger()) })
	return s
}

// Close ends the requests that hang, and drops the webhooks that have not been sent.
func (s *StandIn) Close() {
	s.mu.Lock()
	s.cancel()
	s.mu.Unlock()
	s.senders.Wait()
}

// Ledger returns a copy of the ledger, oldest entry first.
func (s *StandIn) Ledger() []Entry {
	s.mu.Lock()
	defer s.mu.Unlock()
	entries := make([]Entry, len(s.ledger))
	for i, entry := range s.ledger {
		entries[i] = *entry
	}
	return entries
}

// Idle reports whether every charge has settled, and all its webhooks have been accepted.
func (s *StandIn) Idle() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.unsent == 0
}

func (s *StandIn) serveCharge(w http.ResponseWriter, r *http.Request) {
	var request Request
	key := r.Header.Get("Idempotency-Key")
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, 64<<10))
	if err != nil || key == "" || json.Unmarshal(body, &request) != nil {
		http.Error(w, "a charge needs an Idempotency-Key and a JSON body", http.StatusBadRequest)
		return
	}
	entry := s.record(key, request)
	first := entry.Requests == 1
	switch {
	case entry.Request != request:
		http.Error(w, "this key was used for another request", http.StatusConflict)
	case first && (entry.Behaviour == FailBefore || entry.Behaviour == FailAfter):
		http.Error(w, "try again", http.StatusServiceUnavailable)
	case first && entry.Behaviour == Hang:
		select {
		case <-r.Context().Done():
		case <-s.ctx.Done():
		}
		panic(http.ErrAbortHandler) // This closes the connection without a reply.
	default:
		_ = json.NewEncoder(w).Encode(entry.Charge)
	}
}

func (s *StandIn) serveLookUp(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	entry, ok := s.byID[r.PathValue("id")]
	if !ok {
		http.Error(w, "no such charge", http.StatusNotFound)
		return
	}
	_ = json.NewEncoder(w).Encode(entry.Charge)
}

// record counts a request, charges the customer at most once for its key, and returns the key's entry.
func (s *StandIn) record(key string, request Request) Entry {
	s.mu.Lock()
	defer s.mu.Unlock()
	entry, ok := s.byKey[key]
	if !ok {
		entry = &Entry{Charge: Charge{Request: request}, Key: key, Behaviour: behaviourOf(request.Method)}
		s.byKey[key] = entry
		s.ledger = append(s.ledger, entry)
	}
	entry.Requests++
	failsFirst := entry.Behaviour == FailBefore && entry.Requests == 1
	if entry.ID == "" && !failsFirst {
		s.charge(entry)
	}
	return *entry
}

// charge makes the entry's charge. The caller holds s.mu.
func (s *StandIn) charge(entry *Entry) {
	entry.ID = "ch_" + cryptorand.Text()
	s.byID[entry.ID] = entry
	outcome := Declined
	switch entry.Behaviour {
	case Card, Bank, FailBefore, FailAfter, Hang:
		outcome = Succeeded
	}
	entry.Status = outcome
	if entry.Behaviour == Bank || entry.Behaviour == BankDeclined {
		entry.Status = Pending
	}
	if s.ctx.Err() == nil {
		s.unsent++
		s.senders.Go(func() { s.settle(entry, outcome) })
	}
}

func behaviourOf(method string) string {
	if method != Random {
		return method
	}
	switch percent := rand.IntN(100); {
	case percent < 1:
		return Hang
	case percent < 6:
		return FailBefore
	case percent < 11:
		return FailAfter
	case percent < 26:
		return BankDeclined
	case percent < 41:
		return CardDeclined
	case percent < 66:
		return Bank
	default:
		return Card
	}
}
