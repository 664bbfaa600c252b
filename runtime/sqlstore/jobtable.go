package sqlstore

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/fsmgen/fsmgen/runtime/sqlstore/driver"
)

// jobTable is the queue of unfinished jobs. The Memory column says which jobs a row has. This table
// only says when each should next be started, so that workers need not lock the user's rows.
//
// A worker claims a job by raising its count of attempts, and moving its due time to the end of a
// lease. If the worker dies, the job falls due again. The count tells a worker whether the lease is still its own.
type jobTable[K comparable] struct {
	sideTable[K]
	insert, remove, setDue string
}

// newJobTable returns nil if there is no such table.
func newJobTable[K comparable](rows *rowTable[K]) *jobTable[K] {
	if rows.Jobs == "" {
		return nil
	}
	t := &jobTable[K]{sideTable: newSideTable(rows, rows.Jobs)}
	t.insert = t.dialect.parameters().insert(t.name, t.referenceAnd("job_key", "name", "due", "attempts")...)
	t.remove = fmt.Sprintf("DELETE FROM %s WHERE %s", t.name, t.dialect.parameters().match("job_key"))
	p := t.dialect.parameters()
	t.setDue = fmt.Sprintf("UPDATE %s SET %s WHERE %s", t.name, p.assign("due"), p.match("job_key"))
	return t
}

// write returns the statements that record what a step has done to its row's jobs.
func (t *jobTable[K]) write(key K, changes jobChanges, now instant) []driver.Statement {
	var statements []driver.Statement
	add := func(query string, args ...any) {
		statements = append(statements, driver.Statement{SQL: query, Args: args})
	}
	due := t.dialect.timeValue(now)
	for _, ended := range changes.ended {
		add(t.remove, ended)
	}
	for _, started := range changes.started {
		add(t.insert, t.args(key, started.Key, started.Name, due, 0)...)
	}
	for _, waiting := range changes.waiting {
		add(t.setDue, nil, waiting)
	}
	for _, woken := range changes.woken {
		add(t.setDue, due, woken)
	}
	return statements
}

// lease is a worker's claim on one attempt at a job.
type lease[K comparable] struct {
	jobKey, name string
	attempt      int
	rowKey       K
	// keyErr is set if the row's key cannot be converted to a K.
	keyErr error
	clock  clock
	// taken is a time on this host's clock at which the lease had not begun yet.
	taken time.Time
}

// claim takes leases on up to limit of the jobs that are due, oldest first.
func (t *jobTable[K]) claim(ctx context.Context, limit int, length time.Duration) ([]lease[K], error) {
	clock, err := t.rows.readClock(ctx)
	if err != nil {
		return nil, err
	}
	var leases []lease[K]
	err = t.rows.db.transact(ctx, func(tr *transaction) error {
		if err := tr.takeWriteLock(ctx, t.rows.queries.writeLock); err != nil {
			return err
		}
		leases, err = t.lockDue(ctx, tr, clock, limit)
		if err != nil || len(leases) == 0 {
			return err
		}
		p := t.dialect.parameters()
		query := fmt.Sprintf("UPDATE %s SET attempts = attempts + 1, %s WHERE job_key IN (%s)", t.name, p.assign("due"), p.list(len(leases)))
		args := []any{t.dialect.timeValue(clock.after(length))}
		for _, claimed := range leases {
			args = append(args, claimed.jobKey)
		}
		return tr.writeLast(ctx, driver.Statement{SQL: query, Args: args})
	})
	if err != nil {
		return nil, err
	}
	return leases, nil
}

func (t *jobTable[K]) lockDue(ctx context.Context, tr *transaction, clock clock, limit int) ([]lease[K], error) {
	p := t.dialect.parameters()
	query := fmt.Sprintf("SELECT job_key, name, attempts + 1, %s FROM %s WHERE %s ORDER BY due LIMIT %d%s",
		strings.Join(t.keys, ", "), t.name, t.isDue(p), limit, t.dialect.tryLockClause())
	var leases []lease[K]
	taken := time.Now()
	err := tr.tx.Run(ctx, driver.Statement{SQL: query, Args: t.dueArgs(clock), Scan: func(row driver.Row) error {
		claimed := lease[K]{clock: clock, taken: taken}
		key := make(rawKey, len(t.keys))
		if err := row.Scan(append([]any{&claimed.jobKey, &claimed.name, &claimed.attempt}, key.valueTargets()...)...); err != nil {
			return err
		}
		claimed.rowKey, claimed.keyErr = t.rows.keys.decode(key)
		leases = append(leases, claimed)
		return nil
	}})
	return leases, err
}

func (t *jobTable[K]) isDue(p *parameters) string {
	return p.match("machine") + " AND due <= " + p.next()
}

func (t *jobTable[K]) dueArgs(clock clock) []any {
	return []any{t.machine, t.dialect.timeValue(clock.now())}
}

func (t *jobTable[K]) countDue(ctx context.Context) (int, error) {
	clock, err := t.rows.readClock(ctx)
	if err != nil {
		return 0, err
	}
	return t.rows.db.count(ctx, fmt.Sprintf("SELECT count(*) FROM %s WHERE %s", t.name, t.isDue(t.dialect.parameters())), t.dueArgs(clock)...)
}

func (t *jobTable[K]) firstDue(ctx context.Context) (instant, error) {
	query := fmt.Sprintf("SELECT due FROM %s WHERE %s AND due IS NOT NULL ORDER BY due LIMIT 1", t.name, t.dialect.parameters().match("machine"))
	return queryValue(ctx, t.rows.db, never, query, t.machine)
}

// isHeld is the condition for a job whose lease is still the given one. A job that waits has no due time, and no lease.
func (t *jobTable[K]) isHeld(p *parameters) string {
	return p.match("job_key", "attempts") + " AND due IS NOT NULL"
}

// renew makes a lease last for another length. held is false if the job has ended, or another worker has claimed it.
func (t *jobTable[K]) renew(ctx context.Context, l lease[K], length time.Duration) (held bool, err error) {
	p := t.dialect.parameters()
	statement := fmt.Sprintf("UPDATE %s SET %s WHERE %s", t.name, p.assign("due"), t.isHeld(p))
	updated, err := t.rows.db.update(ctx, statement, t.dialect.timeValue(l.clock.after(length)), l.jobKey, l.attempt)
	if err != nil || updated > 0 {
		return true, err
	}
	// MySQL does not count a row whose values are unchanged, as they are under a test's clock.
	found, err := t.rows.db.count(ctx, fmt.Sprintf("SELECT count(*) FROM %s WHERE %s", t.name, t.isHeld(t.dialect.parameters())), l.jobKey, l.attempt)
	return found > 0, err
}

// maxLastError is how many bytes of an error's message the table keeps.
const maxLastError = 1000

// release ends a lease, and makes the job due again after a pause. The reason is for people who read the table.
func (t *jobTable[K]) release(ctx context.Context, l lease[K], pause time.Duration, reason error) error {
	message := reason.Error()
	message = storableText(message[:min(len(message), maxLastError)])
	p := t.dialect.parameters()
	statement := fmt.Sprintf("UPDATE %s SET %s WHERE %s", t.name, p.assign("due", "last_error"), t.isHeld(p))
	_, err := t.rows.db.update(ctx, statement, t.dialect.timeValue(l.clock.after(pause)), message, l.jobKey, l.attempt)
	return err
}

// drop removes a job whose row has been deleted.
func (t *jobTable[K]) drop(ctx context.Context, l lease[K]) error {
	_, err := t.rows.db.update(ctx, t.remove, l.jobKey)
	return err
}
