package sqlstore

import (
	"database/sql"
	"slices"
)

const (
	// pageSize is how many rows a sweep lists at first, and how many it deals with between two looks at the due rows.
	pageSize = 1000
	// maxBacklogListing is how far a listing of new rows grows for its own sake.
	maxBacklogListing = 128 * pageSize
)

// listing goes through the rows that a query finds, and gives each once. A row that is dealt with no longer meets
// the query, so there is no cursor. The others stay in the way, and the limit doubles to see past them.
type listing[K comparable] struct {
	query func(limit int) ([]listedRow[K], error)
	limit int
	given map[sql.NullString]bool
	// full says that the last query reached its limit, so there may be more rows.
	full bool
}

func newListing[K comparable](query func(limit int) ([]listedRow[K], error)) *listing[K] {
	return &listing[K]{query: query, limit: pageSize, given: map[sql.NullString]bool{}}
}

// next runs the query, and returns the rows that it has not given before.
func (l *listing[K]) next() ([]listedRow[K], error) {
	rows, err := l.query(l.limit)
	if err != nil {
		return nil, err
	}
	l.full = len(rows) == l.limit
	rows = slices.DeleteFunc(rows, func(row listedRow[K]) bool {
		repeated := l.given[row.id]
		l.given[row.id] = true
		return repeated
	})
	// So each query either gives half its rows or doubles, and the cost stays linear.
	if l.full && len(rows) < l.limit/2 {
		l.limit *= 2
	}
	return rows, nil
}

// grow is for a query that may have to read much of the table each time, and so should be run seldom.
func (l *listing[K]) grow() {
	if l.full && l.limit < maxBacklogListing {
		l.limit *= 2
	}
}

// forget frees the memory of rows that the query no longer finds.
func (l *listing[K]) forget(rows []listedRow[K]) {
	for _, row := range rows {
		delete(l.given, row.id)
	}
}
