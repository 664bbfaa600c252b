// Command replica does one thing to the table of tickets. deploy_test.go builds it against the first release.
//
//	replica DRIVER SOURCE UNIX-MILLISECONDS ACTION
package main

import (
	"context"
	"database/sql"
	"fmt"
	"log"
	"os"
	"strconv"
	"time"

	_ "github.com/jackc/pgx/v5/stdlib"
	_ "modernc.org/sqlite"

	"github.com/fsmgen/fsmgen/runtime/sqlstore"
	"github.com/fsmgen/fsmgen/tests/integration/ticket"
)

type hooks struct{ ticket.Hooks }

func (hooks) Nag(context.Context) error  { return nil }
func (hooks) Move(context.Context) error { return nil }
func (hooks) Arrive(context.Context)     {}

// machine can play a version of the ticket that has no time-outs.
type machine struct {
	*ticket.Machine
	untimed bool
}

func (m machine) RunTimers(ctx context.Context, timers ticket.Timers) error {
	if m.untimed {
		return nil
	}
	return m.Machine.RunTimers(ctx, timers)
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func main() {
	driver := os.Args[1]
	db := must(sql.Open(driver, os.Args[2]))
	now := time.UnixMilli(must(strconv.ParseInt(os.Args[3], 10, 64)))
	action := os.Args[4]

	table := sqlstore.Table{Dialect: sqlstore.PostgreSQL, Name: "tickets", Key: "id", State: "state", Deadline: "due", Timeouts: "timeouts"}
	if driver == "sqlite" {
		table.Dialect = sqlstore.SQLite
	}
	store := must(sqlstore.New[int64](db, table, func(s ticket.State) (machine, error) {
		m, err := ticket.Restore(hooks{}, s)
		return machine{m, action == "sweep without time-outs"}, err
	}, sqlstore.WithClock(func() time.Time { return now })))

	if action == "right" {
		fmt.Println(must(store.Fire(context.Background(), 1, ticket.EventToRight())))
		return
	}
	fmt.Println(must(store.Sweep(context.Background())))
}
