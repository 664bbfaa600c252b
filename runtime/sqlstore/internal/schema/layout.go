package schema

import (
	"slices"
	"unicode"
	"unicode/utf8"
)

// role is what a column holds. Each dialect has a type for each role.
type role uint8

const (
	roleKey      role = iota // A column of the user's key.
	roleState                // The user's state column.
	roleRowKey               // A copy of a key column, in one of the store's own tables.
	roleTime                 // A point in time.
	roleCount                // A small number.
	roleSequence             // A number that the database generates, and never uses twice.
	roleJobKey               // The text that identifies a job.
	roleMachine              // The names of the user's table and its state column.
	roleEventID              // A sender's text, which must compare exactly.
	roleText                 // Any other text.
	roleDocument             // JSON.
	roles
)

// These are the least widths that the store's text columns may have.
const (
	jobKeyWidth  = 26
	eventIDWidth = 255
	nameWidth    = 255
	// freeTextWidth is enough for an error message, or for about thirty time-outs.
	freeTextWidth = 4000
)

// table is a table as the store needs it.
type table struct {
	name string
	// own is set for a table that the store creates, and clear for the user's.
	own     bool
	columns []column
	// unique lists the columns that identify a row.
	unique  []string
	indexes []index
}

// column is a column as the store needs it.
type column struct {
	name string
	role role
	// nullable is set if the store writes NULL to the column, or takes NULL to mean a new row.
	nullable bool
	// width is the length of text that the column must hold, and highestRune the highest character in that text.
	width       int64
	highestRune rune
	// values lists the names that a state column must hold.
	values []string
	// keyKind is set for a key column and for its copies.
	keyKind keyKind
	// original is the key column that a roleRowKey copies. It is nil unless that has been read.
	original *liveColumn
}

// index is an index that lets the store find rows by the values of some columns, in the order of another.
type index struct {
	// label goes into the index's name, and purpose into the message that it is missing.
	label, purpose string
	equal          []string
	ordered        string
	// whereNull, if set, names a column that is NULL in the rows that the index is for. In those rows ordered is NULL too.
	whereNull string
}

func (ix index) columns() []string { return append(slices.Clone(ix.equal), ix.ordered) }

// userTable returns what the store needs of the user's table.
func (d Description) userTable() table {
	t := table{name: d.Table}
	for _, key := range d.Keys {
		t.columns = append(t.columns, column{name: key.Column, role: roleKey, keyKind: key.kind()})
		t.unique = append(t.unique, key.Column)
	}
	highest := highestRune(d.StateNames)
	t.columns = append(t.columns, column{name: d.State, role: roleState, values: d.StateNames, highestRune: highest})
	if d.Deadline != "" {
		t.columns = append(t.columns,
			column{name: d.Deadline, role: roleTime, nullable: true},
			column{name: d.Timeouts, role: roleDocument, nullable: true, width: freeTextWidth, highestRune: highest})
		t.indexes = d.Dialect.sweepIndexes(d.Deadline, d.Timeouts)
	}
	if d.Memory != "" {
		t.columns = append(t.columns, column{name: d.Memory, role: roleDocument, nullable: true, width: d.MemoryLimit, highestRune: unicode.MaxRune})
	}
	return t
}

func highestRune(texts []string) rune {
	var highest rune
	for _, text := range texts {
		for _, r := range text {
			highest = max(highest, r)
		}
	}
	return highest
}

// dueAndNewIndexes returns the indexes of a database that has partial ones.
func dueAndNewIndexes(deadline, timeouts string) []index {
	return []index{
		{label: "due", purpose: "due rows", ordered: deadline},
		{label: "new", purpose: "new rows", ordered: deadline, whereNull: timeouts},
	}
}

// ownTables returns the tables that the store creates. rows is the user's table, or nil if it has not been read.
func (d Description) ownTables(rows *liveTable) []table {
	owner := ownerColumns{name: column{name: "machine", role: roleMachine, width: int64(utf8.RuneCountInString(d.Machine)), highestRune: highestRune([]string{d.Machine})}}
	kinds := kindsOf(d.Keys)
	for i, key := range d.Keys {
		copied := column{name: "row_" + key.Column, role: roleRowKey, keyKind: kinds[i]}
		if rows != nil {
			copied.original = rows.column(key.Column)
		}
		owner.keys = append(owner.keys, copied)
	}
	tables := []table{jobsTable(d.Jobs, owner), logTable(d.Log, owner), eventIDsTable(d.EventIDs, owner)}
	return slices.DeleteFunc(tables, func(t table) bool { return t.name == "" })
}

// ownerColumns are the columns that say to which of the user's rows a row of the store's belongs.
type ownerColumns struct {
	name column
	keys []column
}

func (o ownerColumns) all() []column { return append([]column{o.name}, o.keys...) }

func (o ownerColumns) keyNames() []string {
	names := make([]string, len(o.keys))
	for i, key := range o.keys {
		names[i] = key.name
	}
	return names
}

func textColumns(names ...string) []column {
	columns := make([]column, len(names))
	for i, name := range names {
		columns[i] = column{name: name, role: roleText, width: nameWidth, highestRune: unicode.MaxRune}
	}
	return columns
}

func stepColumns() []column {
	return textColumns("from_state", "event", "effect", "outcome", "to_state")
}

func jobsTable(name string, owner ownerColumns) table {
	return table{
		name: name,
		own:  true,
		columns: slices.Concat(
			[]column{{name: "job_key", role: roleJobKey, width: jobKeyWidth}},
			owner.all(),
			textColumns("name"),
			[]column{
				{name: "due", role: roleTime, nullable: true},
				{name: "attempts", role: roleCount},
				{name: "last_error", role: roleText, nullable: true, width: freeTextWidth, highestRune: unicode.MaxRune},
			}),
		unique:  []string{"job_key"},
		indexes: []index{{label: "due", purpose: "due jobs", equal: []string{owner.name.name}, ordered: "due"}},
	}
}

func logTable(name string, owner ownerColumns) table {
	return table{
		name: name,
		own:  true,
		columns: slices.Concat(
			[]column{{name: "seq", role: roleSequence}},
			owner.all(),
			[]column{{name: "logged_at", role: roleTime}},
			stepColumns(),
			textColumns("cause", "actor", "event_id"),
			[]column{{name: "payload", role: roleDocument, nullable: true, width: freeTextWidth, highestRune: unicode.MaxRune}}),
		unique: []string{"seq"},
		indexes: []index{
			{label: "row", purpose: "a row's entries", equal: owner.keyNames(), ordered: "seq"},
			{label: "age", purpose: "old entries", equal: []string{owner.name.name}, ordered: "logged_at"},
		},
	}
}

func eventIDsTable(name string, owner ownerColumns) table {
	return table{
		name: name,
		own:  true,
		columns: slices.Concat(
			owner.all(),
			[]column{
				{name: "event_id", role: roleEventID, width: eventIDWidth, highestRune: unicode.MaxRune},
				{name: "received_at", role: roleTime},
			},
			stepColumns()),
		unique:  append(owner.keyNames(), "event_id", owner.name.name),
		indexes: []index{{label: "age", purpose: "old ids", equal: []string{owner.name.name}, ordered: "received_at"}},
	}
}
