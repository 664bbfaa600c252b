package schema

import (
	"fmt"
	"slices"
	"strings"
)

// comparison collects the faults of one table.
type comparison struct {
	writer
	want table
	// live is nil if the table does not exist.
	live   *liveTable
	faults []Fault
}

func (c *comparison) report(fault Fault) {
	fault.Table = c.want.name
	if c.live != nil && c.live.isView {
		// No ALTER TABLE can mend a view.
		fault.Fix = nil
		fault.additive = false
	}
	c.faults = append(c.faults, fault)
}

func (c *comparison) checkTable() {
	switch {
	case c.live == nil && c.want.own:
		c.report(Fault{Problem: "does not exist", Fix: c.createTable(c.want), additive: true})
		return
	case c.live == nil:
		c.report(Fault{Problem: "does not exist; create it with its key and its state", blocking: true})
		return
	case c.want.own && c.live.column("machine") == nil:
		c.report(Fault{Problem: `has no column "machine", so it is not the store's; give the store a name that is free`})
		return
	}
	if engine := c.live.engineWithoutTransactions; engine != "" {
		c.report(Fault{Problem: "uses the engine " + engine + ", which has no transactions", Fix: []string{c.alterTable(c.want, "ENGINE = InnoDB")}})
	}
	for _, want := range c.want.columns {
		c.checkColumn(want)
	}
	if c.live.isView {
		return
	}
	if c.want.own {
		c.checkExtraColumns()
	}
	c.checkUnique()
	for _, want := range c.want.indexes {
		c.checkIndex(want)
	}
}

func (c *comparison) checkColumn(want column) {
	live := c.live.column(want.name)
	if live == nil {
		c.reportMissingColumn(want)
		return
	}
	problems := typeProblems(want, live, c.dialect.syntax())
	mended := c.define(want)
	if len(problems) == 0 {
		mended.sqlType = live.sqlType
	}
	if want.nullable && live.notNull {
		problems = append(problems, "must allow NULL")
	}
	if len(problems) == 0 {
		return
	}
	fault := Fault{Problem: fmt.Sprintf("has the column %q of type %s, which %s", want.name, live.sqlType, strings.Join(problems, ", and "))}
	clauses := c.dialect.alterColumn(mended)
	if clauses != "" && c.canAlter(want, live) {
		fault.Fix = []string{c.alterTable(c.want, clauses)}
	}
	c.report(fault)
}

// canAlter reports whether a change of a column's type would mend it, and lose nothing.
func (c *comparison) canAlter(want column, live *liveColumn) bool {
	switch want.role {
	case roleKey, roleState, roleSequence:
		return false // The first two have the user's defaults and constraints, and no type makes a sequence.
	case roleTime:
		return live.class == c.dialect.syntax().timeClass || live.class == classLocalTimestamp
	}
	return true
}

func (c *comparison) reportMissingColumn(want column) {
	fault := Fault{Problem: fmt.Sprintf("has no column %q", want.name)}
	if want.role == roleKey || want.role == roleState {
		fault.blocking = true
	} else {
		fault.Fix = []string{c.addColumn(c.want, want)}
		// The rows that the table already has need a value for the new column.
		fault.additive = want.nullable || c.define(want).fallback != ""
	}
	c.report(fault)
}

// checkExtraColumns finds the columns that would make the store's inserts fail.
func (c *comparison) checkExtraColumns() {
	for _, live := range c.live.columns {
		known := slices.ContainsFunc(c.want.columns, func(want column) bool { return c.sameName(want.name, live.name) })
		if !known && live.notNull && !live.hasDefault {
			c.report(Fault{Problem: fmt.Sprintf("has the column %q, which the store does not fill; give it a default, or let it be NULL", live.name)})
		}
	}
}

func (c *comparison) checkUnique() {
	if slices.ContainsFunc(c.want.unique, func(name string) bool { return c.live.column(name) == nil }) {
		return // The missing column has been reported.
	}
	if !slices.ContainsFunc(c.live.indexes, c.makesUnique) {
		c.report(Fault{Problem: fmt.Sprintf("has no primary key or unique index on %q", c.want.unique), Fix: []string{c.createUniqueIndex(c.want)}})
	}
}

func (c *comparison) makesUnique(ix liveIndex) bool {
	if !ix.unique || !ix.usable || ix.condition != "" {
		return false
	}
	if c.want.own {
		// An index on less would refuse rows that the store must insert.
		return !ix.hasPrefix && c.sameNames(ix.columns, c.want.unique)
	}
	return c.allAmong(ix.columns, c.want.unique)
}

func (c *comparison) checkIndex(want index) {
	if slices.ContainsFunc(c.live.indexes, func(ix liveIndex) bool { return c.serves(ix, want) }) {
		return
	}
	fault := Fault{Problem: "has no index for finding " + want.purpose, Fix: []string{c.createIndex(c.want, want)}}
	// An index on a column that is missing or of the wrong type must wait until the column is mended.
	fault.additive = c.areSound(append(want.columns(), want.whereNull))
	name := indexName(c.want, want)
	if slices.ContainsFunc(c.live.indexes, func(ix liveIndex) bool { return c.sameName(ix.name, name) }) {
		fault.Problem += fmt.Sprintf("; first drop the index %q, which is not usable", name)
		fault.additive = false
	}
	c.report(fault)
}

// areSound reports whether those of the named columns that the store needs exist, and have the right types.
func (c *comparison) areSound(names []string) bool {
	for _, want := range c.want.columns {
		if !slices.Contains(names, want.name) {
			continue
		}
		live := c.live.column(want.name)
		if live == nil || len(typeProblems(want, live, c.dialect.syntax())) > 0 {
			return false
		}
	}
	return true
}

// serves reports whether a live index does the work of a wanted one. Its name does not matter, nor do further columns at its end.
func (c *comparison) serves(ix liveIndex, want index) bool {
	if !ix.usable {
		return false
	}
	leads := c.startsWith(ix, want.equal, want.ordered)
	if want.whereNull == "" {
		return leads && (ix.condition == "" || hasCondition(ix, want.ordered+" IS NOT NULL"))
	}
	if ix.condition == "" {
		return c.startsWith(ix, []string{want.ordered}, want.whereNull) || c.startsWith(ix, []string{want.whereNull}, want.ordered)
	}
	first := want.whereNull + " IS NULL"
	second := want.ordered + " IS NULL"
	return leads && hasCondition(ix, first) || hasCondition(ix, first+" AND "+second) || hasCondition(ix, second+" AND "+first)
}

// startsWith reports whether an index starts with the columns equal, in any order, followed by the column ordered.
func (c *comparison) startsWith(ix liveIndex, equal []string, ordered string) bool {
	n := len(equal)
	return len(ix.columns) > n && c.sameNames(ix.columns[:n], equal) && c.sameName(ix.columns[n], ordered)
}

// punctuation removes what databases and people put into a condition without changing the meaning of a simple one.
var punctuation = strings.NewReplacer(" ", "", "\t", "", "\r", "", "\n", "", "(", "", ")", "", `"`, "", "`", "", "[", "", "]", "", ";", "")

func hasCondition(ix liveIndex, condition string) bool {
	plain := func(text string) string { return strings.ToLower(punctuation.Replace(text)) }
	return strings.HasSuffix(plain(ix.condition), plain("WHERE "+condition))
}

func (c *comparison) sameName(a, b string) bool { return c.live.fold(a) == c.live.fold(b) }

func (c *comparison) sameNames(a, b []string) bool { return c.allAmong(a, b) && c.allAmong(b, a) }

func (c *comparison) allAmong(names, set []string) bool {
	for _, name := range names {
		if !slices.ContainsFunc(set, func(member string) bool { return c.sameName(name, member) }) {
			return false
		}
	}
	return true
}
