package sqlstore

import "database/sql"

const (
	// pageSize is how many rows a sweep lists at first. It is also how
	// many other rows a sweep deals with before it lists the due rows again.
	pageSize = 1000
	// maxGrownListing is the size beyond which listing.grow has no effect.
	maxGrownListing = 128 * pageSize
)

// listing goes through the rows that a query finds, and returns each of them once. It needs no
// cursor, because a row that has been dealt with no longer matches the query. Rows that could
// not be dealt with keep matching, so the listing doubles its limit to see past them.
type listing[K comparable] struct {
	query func(limit int) ([]listedRow[K], error)
	limit int
	seen  map[sql.NullString]bool
	// full is true if the last query reached its limit, and so there may be more rows.
	full bool
}

func newListing[K comparable](query func(limit int) ([]listedRow[K], error)) *listing[K] {
	return &listing[K]{query: query, limit: pageSize, seen: map[sql.NullString]bool{}}
}

// next runs the query, and returns the rows that it has not returned before.
func (l *listing[K]) next() ([]listedRow[K], error) {
	rows, err := l.query(l.limit)
	if err != nil {
		return nil, err
	}
	l.full = len(rows) == l.limit
	unseen := rows[:0]
	for _, row := range rows {
		if !l.seen[row.id] {
			l.seen[row.id] = true
			unseen = append(unseen, row)
		}
	}
	// Either half of a query's rows are new or the limit doubles, so the total cost stays linear.
	if l.full && len(unseen) < l.limit/2 {
		l.limit *= 2
	}
	return unseen, nil
}

// grow doubles the limit. It is for a query that may read much of the table each time, and so should run seldom.
func (l *listing[K]) grow() {
	if l.full && l.limit < maxGrownListing {
		l.limit *= 2
	}
}

// forget frees the memory used for rows that no longer match the query.
func (l *listing[K]) forget(rows []listedRow[K]) {
	for _, row := range rows {
		delete(l.seen, row.id)
	}
}
