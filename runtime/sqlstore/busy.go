package sqlstore

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strings"
	"time"
)

const (
	// busyLimit is how long the store waits for one of SQLite's locks.
	busyLimit = time.Minute
	// callersBusyLimit is that in a caller's transaction. It is short, since one that has already read will never get the lock.
	callersBusyLimit = 5 * time.Second
)

// commitsAtOneTry reports whether SQLite does any waiting that a commit needs. In WAL mode there is none.
// The settings are read once.
func (d *database) commitsAtOneTry(tr *transaction) bool {
	if known := d.oneTry.Load(); known != nil {
		return *known
	}
	var timeout int
	if err := tr.tx.QueryRow("PRAGMA busy_timeout").Scan(&timeout); err != nil {
		return false
	}
	var mode string
	if err := tr.tx.QueryRow("PRAGMA journal_mode").Scan(&mode); err != nil {
		return false
	}
	oneTry := timeout > 0 || mode == "wal"
	d.oneTry.Store(&oneTry)
	return oneTry
}

// commitSQLite commits, and waits for readers if it must.
func (d *database) commitSQLite(tr *transaction) error {
	if d.commitsAtOneTry(tr) {
		return tr.tx.Commit()
	}
	// Tx.Commit can be tried only once. So a statement commits, and leaves an empty transaction for Tx.Commit to end.
	err := retryWhileBusy(tr.lifetime, commitLimit, func() error { return tr.exec("COMMIT") })
	if err != nil {
		return err
	}
	if err := tr.exec("BEGIN"); err == nil {
		_ = tr.tx.Commit() // The step is stored, whatever becomes of this.
	}
	return nil
}

// retryWhileBusy tries again while SQLite says that another connection has a lock.
// Drivers have error types of their own, but all pass on SQLite's message.
func retryWhileBusy(ctx context.Context, limit time.Duration, try func() error) error {
	const longestPause = 20 * time.Millisecond
	start := time.Now()
	for pause := time.Millisecond; ; pause = min(2*pause, longestPause) {
		err := try()
		if err == nil || !strings.Contains(err.Error(), "database is locked") || time.Since(start) > limit {
			return err
		}
		select {
		case <-time.After(rand.N(pause)):
		case <-ctx.Done():
			return fmt.Errorf("%w: %w", ctx.Err(), err)
		}
	}
}
