package sqlstore_test

import (
	"context"
	"database/sql"
	"fmt"
	"time"

	_ "modernc.org/sqlite"

	"github.com/fsmgen/fsmgen/runtime/internal/testfsm"
	"github.com/fsmgen/fsmgen/runtime/sqlstore"
)

func Example() {
	db, _ := sql.Open("sqlite", ":memory:")
	defer func() { _ = db.Close() }()
	db.SetMaxOpenConns(1) // Each connection would have a database of its own.
	_, _ = db.Exec("CREATE TABLE lamps (id INTEGER PRIMARY KEY, state TEXT, deadline INTEGER, timeouts TEXT); INSERT INTO lamps (id, state) VALUES (7, 'Off')")

	ctx := context.Background()
	now := time.Now()
	table := sqlstore.Table{Dialect: sqlstore.SQLite, Name: "lamps", Key: "id", State: "state", Deadline: "deadline", Timeouts: "timeouts"}
	lamps, _ := sqlstore.New[int](db, table, func(s testfsm.LampState) (*testfsm.LampMachine, error) {
		return testfsm.RestoreLampMachine(hooks{}, s)
	}, sqlstore.WithClock(func() time.Time { return now }))
	fmt.Println(lamps.Fire(ctx, 7, testfsm.LampEventFlip()))

	now = now.Add(61 * time.Minute) // The lamp has `after 1h fire Expire`.
	fmt.Println(lamps.Sweep(ctx))
	// Output:
	// Bright <nil>
	// {1 0} <nil>
}

// hooks implements the only hook that the example reaches.
type hooks struct{ testfsm.LampHooks }

func (hooks) Patience(context.Context) time.Duration { return 2 * time.Hour }
