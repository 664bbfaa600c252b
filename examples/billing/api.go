package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"strconv"
	"time"

	"github.com/fsmgen/fsmgen/examples/billing/provider"
	"github.com/fsmgen/fsmgen/examples/billing/subscription"
	"github.com/fsmgen/fsmgen/runtime/sqlstore"
)

const (
	maxBody      = 64 << 10
	requestLimit = 20 * time.Second
	logPage      = 100

	// clientPrefix keeps a client's keys apart from the ids of webhooks. With it, a key must fit in the 255 bytes of an event's id.
	clientPrefix      = "client:"
	maxIdempotencyKey = 255 - len(clientPrefix)
)

var errMalformed = errors.New("malformed request")

type api struct{ subscriptions *subscription.Service }

// newAPI has no authentication. A real service adds that, and takes the actor from it.
func newAPI(subscriptions *subscription.Service) http.Handler {
	a := api{subscriptions}
	mux := http.NewServeMux()
	mux.Handle("POST /subscriptions", endpoint(http.StatusCreated, a.create))
	mux.Handle("GET /subscriptions/{id}", endpoint(http.StatusOK, a.get))
	mux.Handle("GET /subscriptions/{id}/log", endpoint(http.StatusOK, a.log))
	mux.Handle("POST /subscriptions/{id}/events", endpoint(http.StatusOK, a.fire))
	mux.Handle("POST /webhooks", endpoint(http.StatusOK, a.webhook))
	return http.MaxBytesHandler(mux, maxBody)
}

// view is a subscription as a client sees it.
type view struct {
	State   subscription.State `json:"state"`
	Actions []string           `json:"actions,omitzero"`
}

// receipt tells a client what its event did.
type receipt struct {
	State     subscription.State `json:"state"`
	Duplicate bool               `json:"duplicate"`
}

func (a api) create(ctx context.Context, r *http.Request) (view, error) {
	var order subscription.Order
	if err := decode(r.Body, &order); err != nil {
		return view{}, fmt.Errorf("%w: %w", errMalformed, err)
	}
	state, err := a.subscriptions.Create(ctx, order)
	return view{State: state}, err
}

func (a api) get(ctx context.Context, r *http.Request) (view, error) {
	state, actions, err := a.subscriptions.Actions(ctx, r.PathValue("id"))
	return view{State: state, Actions: actions}, err
}

func (a api) log(ctx context.Context, r *http.Request) ([]sqlstore.LogEntry, error) {
	after, err := strconv.ParseInt(cmp.Or(r.URL.Query().Get("after"), "0"), 10, 64)
	if err != nil {
		return nil, fmt.Errorf("%w: after must be the seq of a log entry", errMalformed)
	}
	entries, err := a.subscriptions.ReadLog(ctx, r.PathValue("id"), after, logPage)
	if err == nil && after == 0 && len(entries) == 0 {
		return nil, sqlstore.ErrNoRow // Every subscription's log begins with its start.
	}
	return append([]sqlstore.LogEntry{}, entries...), err
}

func (a api) fire(ctx context.Context, r *http.Request) (receipt, error) {
	event, err := sqlstore.ReadEvent[subscription.Event](r.Body)
	if err != nil {
		return receipt{}, err
	}
	key := r.Header.Get("Idempotency-Key")
	if key == "" {
		state, err := a.subscriptions.Fire(ctx, r.PathValue("id"), event)
		return receipt{State: state}, err
	}
	if len(key) > maxIdempotencyKey {
		return receipt{}, fmt.Errorf("%w: Idempotency-Key is longer than %d bytes", errMalformed, maxIdempotencyKey)
	}
	result, err := a.subscriptions.FireOnce(ctx, r.PathValue("id"), clientPrefix+key, event)
	return receipt{State: result.State, Duplicate: result.Duplicate}, err
}

func (a api) webhook(ctx context.Context, r *http.Request) (receipt, error) {
	hook, err := provider.ReadWebhook(r.Body)
	if err != nil {
		return receipt{}, fmt.Errorf("%w: %w", errMalformed, err)
	}
	err = cmp.Or(subscription.CheckID("charge.id", hook.Charge.ID), subscription.CheckID("charge.subscription", hook.Charge.Subscription))
	if err != nil {
		return receipt{}, err
	}
	ctx = sqlstore.WithActor(ctx, "provider")
	event := subscription.EventNotified(hook.Charge.ID, hook.Charge.Status)
	result, err := a.subscriptions.FireOnce(ctx, hook.Charge.Subscription, "provider:"+hook.ID, event)
	return receipt{State: result.State, Duplicate: result.Duplicate}, err
}

// decode reads exactly one JSON value. It refuses unknown fields, so that a misspelt trial_days cannot cause a charge.
func decode(body io.Reader, order *subscription.Order) error {
	decoder := json.NewDecoder(body)
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(order); err != nil {
		return err
	}
	if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
		return errors.New("text follows the JSON value")
	}
	return nil
}

// endpoint returns a handler that sends the result of handle, or its error, as JSON.
func endpoint[T any](success int, handle func(context.Context, *http.Request) (T, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if id := r.PathValue("id"); id != "" && subscription.CheckID("id", id) != nil {
			replyError(w, sqlstore.ErrNoRow)
			return
		}
		ctx, cancel := context.WithTimeout(sqlstore.WithActor(r.Context(), "customer"), requestLimit)
		defer cancel()
		result, err := handle(ctx, r)
		if err != nil {
			replyError(w, err)
			return
		}
		reply(w, success, result)
	}
}

func reply[T any](w http.ResponseWriter, status int, body T) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body)
}

func replyError(w http.ResponseWriter, err error) {
	status, message := explain(err)
	reply(w, status, map[string]string{"error": message})
}

// explain returns the HTTP status for an error, and what the client may be told about it.
func explain(err error) (status int, message string) {
	var step *subscription.StepError
	var tooLarge *http.MaxBytesError
	switch {
	case errors.As(err, &tooLarge), errors.Is(err, sqlstore.ErrEventTooLarge):
		return http.StatusRequestEntityTooLarge, "the body is larger than 64 KiB"
	case errors.Is(err, errMalformed), errors.Is(err, sqlstore.ErrBadEvent), errors.Is(err, sqlstore.ErrBadEventID):
		return http.StatusBadRequest, err.Error()
	case errors.Is(err, sqlstore.ErrNoRow):
		return http.StatusNotFound, "no such subscription"
	case errors.Is(err, subscription.ErrExists):
		return http.StatusConflict, subscription.ErrExists.Error()
	case errors.Is(err, subscription.ErrRejected) && errors.As(err, &step):
		return http.StatusConflict, step.Reason
	case errors.Is(err, subscription.ErrInvalid) && errors.As(err, &step):
		return http.StatusUnprocessableEntity, step.Err.Error()
	case errors.Is(err, subscription.ErrInvalid):
		return http.StatusUnprocessableEntity, err.Error()
	default:
		slog.Error("a request failed", "error", err)
		return http.StatusServiceUnavailable, "the outcome is unknown: send the same request again"
	}
}
