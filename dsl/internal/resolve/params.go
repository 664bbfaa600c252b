package resolve

import (
	"github.com/fsmgen/fsmgen/dsl/internal/bitset"
	"github.com/fsmgen/fsmgen/dsl/machine"
)

// paramIndex finds the events that have a parameter with some name.
type paramIndex struct {
	// names has the keys of byName in the order of the file.
	names  []string
	byName map[string]*carriers
	// hasErrors is set if a reported mistake hides the type of some parameter.
	hasErrors bool
}

// carriers are the events that have a parameter with one name. The sets hold their numbers as causes.
type carriers struct {
	events []*machine.Event
	all    bitset.Set
	byType map[*machine.Type]bitset.Set
}

func indexParams(events []*machine.Event) *paramIndex {
	index := &paramIndex{byName: map[string]*carriers{}}
	for _, e := range events {
		index.hasErrors = index.hasErrors || hasBrokenParams(e)
		for _, param := range e.Params {
			if index.byName[param.Name] == nil {
				index.byName[param.Name] = &carriers{}
				index.names = append(index.names, param.Name)
			}
			c := index.byName[param.Name]
			c.events = append(c.events, e)
		}
	}
	return index
}

// carriersOf fills in the sets when a name is first asked for.
func (index *paramIndex) carriersOf(name string) *carriers {
	c := index.byName[name]
	if c == nil {
		return &carriers{}
	}
	if c.byType != nil {
		return c
	}
	c.byType = map[*machine.Type]bitset.Set{}
	for _, e := range c.events {
		number := cause{event: e}.number()
		paramType := paramOf(e, name).Type
		sameType := c.byType[paramType]
		sameType.Add(number)
		c.byType[paramType] = sameType
		c.all.Add(number)
	}
	return c
}
