package sqlstore

import "database/sql"

// content is the columns that decide what a row's machine does next.
type content struct{ state, timeouts, memory sql.NullString }

// equal compares the JSON by its meaning, and not by its spelling.
func (c content) equal(other content) bool {
	if c.state != other.state || c.timeouts.Valid != other.timeouts.Valid || !sameMemory(c.memory, other.memory) {
		return false
	}
	return c.timeouts == other.timeouts || sameTimeouts(c.timeouts.String, other.timeouts.String)
}

// equalButForHold is like equal, but also allows for a hold in a new row, whose time-outs were NULL.
func (c content) equalButForHold(other content) bool {
	other.timeouts.Valid = c.timeouts.Valid
	return c.equal(other)
}

// fields returns those of the content's fields for which the table has columns.
func (c *content) fields(t *Table) []*sql.NullString {
	fields := append(make([]*sql.NullString, 0, 3), &c.state)
	if t.timed() {
		fields = append(fields, &c.timeouts)
	}
	if t.Memory != "" {
		fields = append(fields, &c.memory)
	}
	return fields
}

// appendTargets appends the destinations for scanning the content.
func (c *content) appendTargets(targets []any, t *Table) []any {
	for _, field := range c.fields(t) {
		targets = append(targets, field)
	}
	return targets
}

// args returns the content as the arguments of a statement.
func (c *content) args(t *Table) []any {
	var args []any
	for _, field := range c.fields(t) {
		value, _ := field.Value() // It cannot fail.
		args = append(args, value)
	}
	return args
}

func notNull(s string) sql.NullString { return sql.NullString{String: s, Valid: true} }

// record is the columns that the store reads from a row.
type record struct {
	// id is the key as the database spells it. Rows are compared by id, since several Go values can find the same row.
	id sql.NullString
	content
	deadline instant
}

// isNew reports whether no store has saved the row yet.
func (r record) isNew() bool { return !r.timeouts.Valid && r.deadline == never }
