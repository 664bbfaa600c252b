package lower

import (
	"strings"

	"github.com/fsmgen/fsmgen/dsl/diag"
	"github.com/fsmgen/fsmgen/importer/internal/chart"
)

// tidyStoredNames replaces the old names that cannot be stored names.
func tidyStoredNames(m *chart.Machine, hasRegions bool) {
	ofLeaves, ofParents, ofEvents := storedNames{}, storedNames{}, storedNames{}
	for s := range m.Root.All() {
		if s.IsLeaf() && hasRegions && strings.Contains(s.Stored, "+") {
			s.Warn(diag.ChangedMeaning, s.At, "%q cannot be a stored name, because a + joins the names of leaves in a machine with regions", s.Stored)
			s.Stored = ""
		}
		if s.IsLeaf() {
			ofLeaves.claim(&s.Stored, &s.Comment, s.At)
		} else {
			ofParents.claim(&s.Stored, &s.Comment, s.At)
		}
	}
	for _, event := range m.Events {
		ofEvents.claim(&event.Stored, &event.Comment, event.At)
	}
	// A second spelling gives way to every first one.
	for s := range m.Root.All() {
		if !s.IsLeaf() || !ofLeaves.isFree(s.Was) {
			s.Was = ""
		}
		ofLeaves[s.Was] = true
	}
	for _, event := range m.Events {
		if !ofEvents.isFree(event.Was) {
			event.Was = ""
		}
		ofEvents[event.Was] = true
	}
}

// storedNames has the stored names that are taken, among leaves, parents or events.
type storedNames map[string]bool

func (taken storedNames) isFree(name string) bool {
	return !taken[name] && !strings.ContainsRune(name, 0) && strings.ToValidUTF8(name, "") == name
}

// claim takes a stored name, or else clears it and says why.
func (taken storedNames) claim(name *string, comment *chart.Comment, at chart.Pos) {
	switch {
	case *name == "":
	case taken.isFree(*name):
		taken[*name] = true
	default:
		comment.Warn(diag.ChangedMeaning, at, "%q cannot be the stored name, because it is taken or is not text", *name)
		*name = ""
	}
}
