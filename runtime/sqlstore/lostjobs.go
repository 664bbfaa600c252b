package sqlstore

// This file puts back lost jobs: those that a row's Memory column lists, but that the Jobs table lacks or has for
// another row. A change by hand causes that, and no worker would ever run such a job.

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/fsmgen/fsmgen/runtime/sqlstore/driver"
)

// maxJobLookup is how many jobs one query looks up. It keeps within every database's limit on parameters.
const maxJobLookup = 16_384

// listedJob is a job that a row's Memory column lists.
type listedJob[K comparable] struct {
	jobKey string
	row    *listedRow[K]
}

// jobOwner is the row that the Jobs table has a job for.
type jobOwner[K comparable] struct {
	machine string
	id      sql.NullString
	key     K
	keyErr  error
}

// jobsListedBy returns the jobs of a scanned row. memory is its whole Memory column.
func jobsListedBy[K comparable](row *listedRow[K], memory sql.NullString) (jobs []listedJob[K]) {
	if row.keyErr != nil {
		return nil
	}
	for _, stored := range storedJobs(memory) {
		jobs = append(jobs, listedJob[K]{stored.Key, row})
	}
	return jobs
}

// putBackLostJobs checks the jobs of a scanned page. It locks only the rows that seem to have lost one.
func (s *sweep[K, S, E]) putBackLostJobs(ctx context.Context, jobs []listedJob[K]) error {
	rows, err := s.jobs.findLosers(ctx, jobs)
	if err != nil {
		return err
	}
	for _, row := range rows {
		err := withLimit(ctx, s.limit, func(ctx context.Context) error { return s.putBackJobsOf(ctx, row.key) })
		if err == nil || errors.Is(err, ErrNoRow) {
			continue // If the row was only locked, the next pass comes back to it.
		}
		if hasEnded(ctx) {
			return err
		}
		s.reportFailure(*row, fmt.Errorf("putting back its jobs: %w", err))
	}
	return nil
}

// putBackJobsOf reads a row again under its lock, since a step may have ended its jobs since the scan.
func (s *sweep[K, S, E]) putBackJobsOf(ctx context.Context, key K) error {
	return s.scope.run(ctx, func(st *step) error {
		stored, err := s.table.lock(ctx, st, s.table.queries.tryLockForTimeout, key)
		if err != nil {
			return err
		}
		jobs := storedJobs(stored.memory)
		for _, job := range jobs {
			if err := s.jobs.putBack(ctx, st.transaction, stored, job); err != nil {
				return err
			}
		}
		st.queue(func(context.Context) { s.signals.send(jobChanges{started: jobs}) })
		return nil
	})
}

// findLosers returns the rows that list a job which the table does not have for them. A row's jobs must be adjacent.
func (t *jobTable[K]) findLosers(ctx context.Context, jobs []listedJob[K]) ([]*listedRow[K], error) {
	var losers []*listedRow[K]
	for chunk := range slices.Chunk(jobs, maxJobLookup) {
		owners, err := t.findOwners(ctx, chunk)
		if err != nil {
			return nil, err
		}
		for _, job := range chunk {
			if !t.isOwner(owners[job.jobKey], job.row) {
				losers = append(losers, job.row)
			}
		}
	}
	return slices.Compact(losers), nil
}

// isOwner accepts a match of either form of the key, since equal keys can differ in their text, or as Go values.
func (t *jobTable[K]) isOwner(owner jobOwner[K], row *listedRow[K]) bool {
	return owner.machine == t.machine && (owner.id == row.id || owner.keyErr == nil && owner.key == row.key)
}

// findOwners returns, by job key, the owners of those jobs that the table has.
func (t *jobTable[K]) findOwners(ctx context.Context, jobs []listedJob[K]) (map[string]jobOwner[K], error) {
	args := make([]any, padded(len(jobs)))
	for i := range args {
		args[i] = jobs[min(i, len(jobs)-1)].jobKey
	}
	columns := []string{"job_key", "machine"}
	for _, key := range t.keys {
		columns = append(columns, key, t.dialect.asExactText(key))
	}
	query := fmt.Sprintf("SELECT %s FROM %s WHERE job_key IN (%s)", strings.Join(columns, ", "), t.name, t.dialect.parameters().list(len(args)))

	owners := make(map[string]jobOwner[K], len(jobs))
	_, err := queryAll(ctx, t.rows.db, query, args, func(row driver.Row) (jobKey string, err error) {
		var owner jobOwner[K]
		raw := make(rawKey, len(t.keys))
		targets := []any{&jobKey, &owner.machine}
		for i := range raw {
			targets = append(targets, &raw[i], &raw[i].text)
		}
		if err := row.Scan(targets...); err != nil {
			return "", err
		}
		owner.id = raw.id()
		owner.key, owner.keyErr = t.rows.keys.decode(raw)
		owners[jobKey] = owner
		return jobKey, nil
	})
	return owners, err
}

// putBack makes the table have a job for a locked row. A job that is still there keeps its due time, and so its lease.
func (t *jobTable[K]) putBack(ctx context.Context, tr *transaction, row lockedRow[K], job storedJob) error {
	var found int
	count := fmt.Sprintf("SELECT count(*) FROM %s WHERE %s", t.name, t.dialect.parameters().match("job_key"))
	if err := tr.tx.Run(ctx, scanInto(count, []any{job.Key}, &found)); err != nil {
		return err
	}
	if found > 0 {
		p := t.dialect.parameters()
		update := fmt.Sprintf("UPDATE %s SET %s WHERE %s", t.name, p.assign(t.referenceAnd()...), p.match("job_key"))
		return tr.write(ctx, driver.Statement{SQL: update, Args: t.args(row.ownKey, job.Key)})
	}
	changes := jobChanges{started: []storedJob{job}}
	if job.Waiting {
		changes.waiting = []string{job.Key}
	}
	return tr.write(ctx, t.write(row.ownKey, changes, row.clock.now())...)
}
