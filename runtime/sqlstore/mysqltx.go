package sqlstore

import (
	"context"
	"database/sql"
	"errors"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/fsmgen/fsmgen/runtime/sqlstore/driver"
)

const (
	// rollbackWait is how long Rollback waits for MySQL, before it leaves the rest of its work to the background.
	rollbackWait = time.Second
	// killLimit is how long it may take to get a connection, and to end another through it.
	killLimit = time.Minute
)

// mySQLTx implements driver.Tx for MySQL, where the end of a context does less than the store needs.
//
// When a statement's context ends, the library only closes the connection. The server does not notice until
// the statement is done, and keeps the transaction's locks until then. So if a rollback finds the
// connection closed, mySQLTx has the server end the session. And a commit takes no context at all.
type mySQLTx struct {
	stdTx
	pool *sql.DB
	// lifetime and detach are set if the store has begun the transaction. detach stops the rollback at the end of lifetime.
	lifetime context.Context
	detach   func() bool
	// session is set by the first call of Run, which comes before any statement of a hook.
	session atomic.Pointer[mySQLSession]
	// ending is shared by Commit and Rollback, so that a second call waits for the first.
	ending sync.Once
}

// mySQLSession identifies a connection on the server's side.
type mySQLSession struct {
	id int64
	// server tells apart servers, and the runs of one server, since each run numbers its connections anew.
	server string
}

// mySQLServer selects mySQLSession.server. The high bits of UUID_SHORT hold the time at which the server started.
const mySQLServer = "SELECT CONCAT_WS(' ', @@hostname, @@port, UUID_SHORT() >> 24)"

// beginMySQL keeps lifetime from database/sql once the transaction has begun,
// because the rollback that database/sql would make does not tell anybody of its error.
func beginMySQL(lifetime context.Context, pool *sql.DB, options *sql.TxOptions) (driver.Tx, error) {
	beginning, cancel := context.WithCancel(context.WithoutCancel(lifetime))
	stop := context.AfterFunc(lifetime, cancel)
	tx, err := pool.BeginTx(beginning, options)
	stop()
	if err != nil {
		return nil, err
	}
	t := &mySQLTx{stdTx: stdTx{tx}, pool: pool, lifetime: lifetime}
	t.detach = context.AfterFunc(lifetime, func() { _ = t.Rollback() })
	return t, nil
}

func (t *mySQLTx) Run(ctx context.Context, statements ...driver.Statement) error {
	if t.session.Load() == nil {
		session := new(mySQLSession)
		if err := t.stdTx.Run(ctx, scanInto(mySQLServer+", CONNECTION_ID()", nil, &session.server, &session.id)); err != nil {
			return err
		}
		t.session.Store(session)
	}
	return t.stdTx.Run(ctx, statements...)
}

// Commit stops waiting for the server when lifetime ends.
func (t *mySQLTx) Commit() error {
	t.detach()
	err := sql.ErrTxDone
	t.ending.Do(func() {
		done := make(chan error, 1)
		go func() { done <- t.Tx.Commit() }()
		select {
		case err = <-done:
		case <-t.lifetime.Done():
			err = errors.New("the server has not answered in time")
		}
	})
	return err
}

func (t *mySQLTx) Rollback() error {
	t.ending.Do(func() {
		done := make(chan struct{})
		go func() {
			defer close(done)
			// Any other error means that the connection is broken, so that nobody else can be using its session.
			if err := t.Tx.Rollback(); err != nil && !errors.Is(err, sql.ErrTxDone) {
				t.killSession()
			}
		}()
		select {
		case <-done:
		case <-time.After(rollbackWait):
		}
	})
	return nil
}

// killSession ignores errors. They mean that the session has ended already, or that the server cannot be reached.
func (t *mySQLTx) killSession() {
	session := t.session.Load()
	if session == nil {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), killLimit)
	defer cancel()
	conn, err := t.pool.Conn(ctx)
	if err != nil {
		return
	}
	defer func() { _ = conn.Close() }()
	var server string
	if err := conn.QueryRowContext(ctx, mySQLServer).Scan(&server); err != nil || server != session.server {
		return
	}
	_, _ = conn.ExecContext(ctx, "KILL CONNECTION "+strconv.FormatInt(session.id, 10))
}
