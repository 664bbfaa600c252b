// Package provider is a payment provider's client, and a local stand-in for the provider itself.
// A real service replaces this package with its provider's SDK.
package provider

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"time"
)

// Status says how far a charge has got.
type Status string

// A charge is either settled at once, or is pending until the bank answers.
const (
	Pending   Status = "pending"
	Succeeded Status = "succeeded"
	Declined  Status = "declined"
)

// Request asks for one charge.
type Request struct {
	Subscription string `json:"subscription"`
	Invoice      int    `json:"invoice"`
	// Amount is in cents.
	Amount int64  `json:"amount"`
	Method string `json:"method"`
}

// Charge is the provider's record of one request.
type Charge struct {
	ID string `json:"id"`
	Request
	Status Status `json:"status"`
}

// Webhook says that a charge has settled. Repeats of a webhook have the same ID.
type Webhook struct {
	ID     string `json:"id"`
	Charge Charge `json:"charge"`
}

// ReadWebhook decodes a webhook's body. This is where a real provider's SDK checks the signature.
func ReadWebhook(body io.Reader) (Webhook, error) {
	var hook Webhook
	text, err := io.ReadAll(body)
	if err != nil {
		return hook, err
	}
	if err := json.Unmarshal(text, &hook); err != nil {
		return hook, err
	}
	if hook.ID == "" || hook.Charge.ID == "" || hook.Charge.Subscription == "" {
		return hook, errors.New("a webhook needs id, charge.id and charge.subscription")
	}
	if hook.Charge.Status != Succeeded && hook.Charge.Status != Declined {
		return hook, errors.New("charge.status must be succeeded or declined")
	}
	return hook, nil
}

// Client calls the provider. An error means that the outcome is unknown: the customer may have been charged.
type Client struct {
	URL     string
	Timeout time.Duration
}

// Charge makes a charge, unless one has already been made with this idempotency key. It returns that charge.
func (c Client) Charge(ctx context.Context, key string, request Request) (Charge, error) {
	body, err := json.Marshal(request)
	if err != nil {
		return Charge{}, err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, c.URL+"/charges", bytes.NewReader(body))
	if err != nil {
		return Charge{}, err
	}
	req.Header.Set("Idempotency-Key", key)
	return c.send(req)
}

// LookUp returns a charge as it stands.
func (c Client) LookUp(ctx context.Context, id string) (Charge, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, c.URL+"/charges/"+url.PathEscape(id), nil)
	if err != nil {
		return Charge{}, err
	}
	return c.send(req)
}

func (c Client) send(req *http.Request) (Charge, error) {
	resp, err := (&http.Client{Timeout: c.Timeout}).Do(req)
	if err != nil {
		return Charge{}, err
	}
	defer func() { _ = resp.Body.Close() }()
	if resp.StatusCode != http.StatusOK {
		return Charge{}, fmt.Errorf("the provider answered %s", resp.Status)
	}
	var charge Charge
	err = json.NewDecoder(resp.Body).Decode(&charge)
	return charge, err
}
