package store

import (
	"context"
	"errors"

	"github.com/stretchr/testify/require"

	"github.com/fsmgen/fsmgen/runtime/sqlstore"
	"github.com/fsmgen/fsmgen/tests/integration/player"
)

type players = chart[player.State, player.Event]

// newPlayers returns a store on a new, empty table.
func newPlayers(db *database, options ...sqlstore.Option) players {
	p := openPlayers(db, db.fullTable("players", "id BIGINT", "id"), options...)
	require.NoError(db.t, p.Migrate(db.t.Context()))
	return p
}

// onePlayer is newPlayers with row 1 in the state Idle+Loud.
func onePlayer(db *database, options ...sqlstore.Option) players {
	p := newPlayers(db, options...)
	p.insert(1)
	return p
}

func openPlayers(db *database, table sqlstore.Table, options ...sqlstore.Option) players {
	s := &script{db: db}
	store, err := storeOn[int64](db, table, s.restorePlayer, db.options(options...)...)
	require.NoError(db.t, err)
	return players{store, s, table}
}

func (s *script) restorePlayer(state player.State) (m *player.Machine, err error) {
	h := &playerHooks{script: s}
	h.machine, err = player.Restore(h, state)
	return h.machine, err
}

// errNo is what a script's action returns to make a guard say no, or to make Load find nothing.
var errNo = errors.New("no")

type playerHooks struct {
	*script
	machine *player.Machine
}

// raise is an action for Load that raises an event.
func raise(ev player.Event) func(context.Context) error {
	return func(ctx context.Context) error { return ctx.Value(machineKey{}).(*player.Machine).Raise(ev) }
}

func (h *playerHooks) guard(ctx context.Context, call string) (bool, error) {
	err := h.run(ctx, call)
	if errors.Is(err, errNo) {
		return false, nil
	}
	return err == nil, err
}

func (h *playerHooks) enter(ctx context.Context, call string) {
	if err := h.write(ctx, call); err != nil {
		sqlstore.Fail(ctx, err)
	}
}

func (h *playerHooks) Ready(ctx context.Context) (bool, error)   { return h.guard(ctx, "Ready") }
func (h *playerHooks) Mutable(ctx context.Context) (bool, error) { return h.guard(ctx, "Mutable") }

func (h *playerHooks) Licensed(ctx context.Context, track string) (bool, error) {
	return h.guard(ctx, "Licensed "+track)
}

func (h *playerHooks) Admit(ctx context.Context) error { return h.write(ctx, "Admit") }
func (h *playerHooks) Boot(ctx context.Context)        { h.enter(ctx, "Boot") }
func (h *playerHooks) Cue(ctx context.Context) error   { return h.write(ctx, "Cue") }
func (h *playerHooks) Eject(ctx context.Context) error { return h.write(ctx, "Eject") }

func (h *playerHooks) Announce(ctx context.Context, from player.State) {
	h.enter(ctx, "Announce "+from.String())
}

func (h *playerHooks) Load(ctx context.Context, track string) (player.LoadOutcome, error) {
	err := h.write(context.WithValue(ctx, machineKey{}, h.machine), "Load "+track)
	if errors.Is(err, errNo) {
		return player.LoadMissing, nil
	}
	return player.LoadFound, err
}
