package store

import (
	"context"

	"github.com/fsmgen/fsmgen/runtime/sqlstore"
	"github.com/fsmgen/fsmgen/tests/integration/ticket"
)

// hooks is the hooks of a ticket. Most of them write a line to the table log.
type hooks struct {
	db      *database
	machine *ticket.Machine
}

// write reads a count and writes it back, which only the row's lock makes safe.
func (h *hooks) write(ctx context.Context, hook string) error {
	tx := h.db.hookTx(ctx)
	id := sqlstore.Key[int64](ctx)
	var steps int
	err := tx.queryRow(ctx, "SELECT steps FROM tickets WHERE id = $1", id).Scan(&steps)
	if err == nil {
		err = tx.exec(ctx, "UPDATE tickets SET steps = $1 WHERE id = $2", steps+1, id)
	}
	if err == nil {
		err = tx.exec(ctx, "INSERT INTO log VALUES ($1, $2, $3)", id, steps+1, hook)
	}
	if err == nil {
		err = h.then(ctx, hook)
	}
	return err
}

type machineKey struct{}

func (h *hooks) then(ctx context.Context, hook string) error {
	if h.db.after == nil {
		return nil
	}
	return h.db.after(context.WithValue(ctx, machineKey{}, h.machine), hook)
}

func (h *hooks) Move(ctx context.Context) error {
	return h.write(ctx, "from "+h.machine.State().String()[:2])
}
func (h *hooks) Nag(ctx context.Context) error    { return h.write(ctx, "nag") }
func (h *hooks) Expire(ctx context.Context) error { return h.write(ctx, "expire") }
func (h *hooks) Arrive(ctx context.Context)       { sqlstore.Fail(ctx, h.then(ctx, "arrive")) }

func (*hooks) Run(ctx context.Context, f func(context.Context) error) error { return f(ctx) }
