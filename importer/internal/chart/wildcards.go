package chart

import (
	"strings"

	"github.com/fsmgen/fsmgen/dsl/diag"
)

// Wildcard is the descriptor that matches every event, and the stored name of the event that stands for unlisted ones.
const Wildcard = "*"

// DeclareWildcard adds the event that stands for those which the source does not name.
func (m *Machine) DeclareWildcard(at Pos) {
	if m.eventsByKey[Wildcard] != nil {
		return
	}
	other := m.Event(Wildcard, at)
	other.Label = "Other"
	other.Warn(diag.ChangedMeaning, at, "a wildcard now matches only declared events; this one stands for any that the source does not name")
}

// Matcher finds events by the leading words of their dotted names, as SCXML and XState do.
type Matcher map[string][]*Event

// NewMatcher indexes the events that have a name in the source, and are not internal.
func NewMatcher(events []*Event) Matcher {
	matcher := Matcher{}
	for _, event := range events {
		if event.Stored == "" || event.Internal {
			continue
		}
		if event.Stored != Wildcard {
			matcher[Wildcard] = append(matcher[Wildcard], event)
		}
		for prefix := event.Stored; ; prefix = prefix[:strings.LastIndexByte(prefix, '.')] {
			matcher[prefix] = append(matcher[prefix], event)
			if !strings.Contains(prefix, ".") {
				break
			}
		}
	}
	return matcher
}

// Events returns the events that a descriptor matches: "error" matches "error" and "error.send", but not "errors".
func (m Matcher) Events(descriptor string) []*Event { return m[descriptor] }
