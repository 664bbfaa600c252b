package syntax

import (
	"maps"
	"reflect"
	"testing"
)

// Entry is what the tests need to know about an entry in the table of statements.
type Entry struct {
	Node                        reflect.Type
	Keywords, Clauses, Examples []string
	StandsIn                    Place
	// Messages has the texts that every entry needs, by the name of their field.
	Messages map[string]string
}

// Entries returns the table of statements.
func Entries() (entries []Entry) {
	for _, s := range table.specs {
		e := Entry{
			Node: s.node, Keywords: s.keywords, Examples: s.examples, StandsIn: s.standsIn,
			Messages: map[string]string{"usage": s.usage, "first": s.first, "later": s.later},
		}
		if s != outcomeSpec {
			e.Messages["moveHint"] = s.moveHint
		}
		for _, c := range s.clauses {
			e.Clauses = append(e.Clauses, c.word)
		}
		entries = append(entries, e)
	}
	return entries
}

// Region is a statement that only tests have. No two statements of the language share a first word, but the table allows it.
type Region struct {
	Node
	Name Name `parser:"'final' 'region' @@" declares:"state"`
}

// DefineRegion adds `final region Name`, which stands only in a state, until the test ends.
func DefineRegion(t *testing.T) {
	saved := table
	t.Cleanup(func() { table = saved })
	table.byNode = maps.Clone(table.byNode)
	table.keywords = maps.Clone(table.keywords)
	register(define[Region](spec{keywords: []string{"final region"}, standsIn: InState, usage: "`final region Name`", first: "a region name"}))
}

// PartKeywords are the words of conditions and targets, which no entry lists.
var PartKeywords = append(targetKeywords(true), notWord, inStateWord, deepWord, historyWord, elseWord)
