package pgxstore

import (
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// guardedRows is a hook's [pgx.Rows]. The methods that read from the connection, or decode with its types, go
// through the session. The others need not, because a connection with open rows is never used again after a rollback.
type guardedRows struct {
	pgx.Rows
	session *session
	// refusal is the session's error, if it has cut the rows short.
	refusal error
}

// guardRows wraps the result of a query. As in pgx, the rows repeat the error, so that a caller may ignore it.
func guardRows(s *session, rows pgx.Rows, err error) (pgx.Rows, error) {
	if err != nil {
		return pgx.FailedBatchResults(&pgx.Batch{}, err).Query()
	}
	return &guardedRows{Rows: rows, session: s}, nil
}

func (r *guardedRows) Next() bool {
	if err := r.session.enter(); err != nil {
		r.refusal = err
		return false
	}
	defer r.session.leave()
	return r.Rows.Next()
}

func (r *guardedRows) Scan(destinations ...any) error {
	return guardedRow{row: r.Rows, session: r.session}.Scan(destinations...)
}

func (r *guardedRows) Values() ([]any, error) {
	if err := r.session.enter(); err != nil {
		return nil, err
	}
	defer r.session.leave()
	return r.Rows.Values()
}

func (r *guardedRows) Close() {
	if err := r.session.enter(); err != nil {
		return
	}
	defer r.session.leave()
	r.Rows.Close()
}

func (r *guardedRows) Err() error {
	if r.refusal != nil {
		return r.refusal
	}
	return r.Rows.Err()
}

// Conn returns nil, for the same reason as hookTx.Conn.
func (r *guardedRows) Conn() *pgx.Conn { return nil }

// guardedRow is a hook's [pgx.Row].
type guardedRow struct {
	row     pgx.Row
	session *session
}

// guardRow wraps a row, or returns one whose Scan gives err.
func guardRow(s *session, row pgx.Row, err error) pgx.Row {
	if err != nil {
		return pgx.FailedBatchResults(&pgx.Batch{}, err).QueryRow()
	}
	return guardedRow{row: row, session: s}
}

func (r guardedRow) Scan(destinations ...any) error {
	if err := r.session.enter(); err != nil {
		return err
	}
	defer r.session.leave()
	return r.row.Scan(destinations...)
}

// guardedBatch is a hook's [pgx.BatchResults].
type guardedBatch struct {
	results pgx.BatchResults
	session *session
}

func (b guardedBatch) Exec() (pgconn.CommandTag, error) {
	if err := b.session.enter(); err != nil {
		return pgconn.CommandTag{}, err
	}
	defer b.session.leave()
	return b.results.Exec()
}

func (b guardedBatch) Query() (pgx.Rows, error) {
	if err := b.session.enter(); err != nil {
		return guardRows(b.session, nil, err)
	}
	defer b.session.leave()
	rows, err := b.results.Query()
	return guardRows(b.session, rows, err)
}

func (b guardedBatch) QueryRow() pgx.Row {
	if err := b.session.enter(); err != nil {
		return guardRow(b.session, nil, err)
	}
	defer b.session.leave()
	return guardRow(b.session, b.results.QueryRow(), nil)
}

func (b guardedBatch) Close() error {
	if err := b.session.enter(); err != nil {
		return err
	}
	defer b.session.leave()
	return b.results.Close()
}

// Tx returns nil, because a batch inside a transaction cannot begin one.
func (guardedBatch) Tx() pgx.Tx { return nil }
