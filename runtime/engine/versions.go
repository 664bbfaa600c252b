package engine

import (
	"hash/maphash"

	"github.com/fsmgen/fsmgen/runtime/model"
)

// version identifies the records that a task has written to one edge. Besides the constants, it is a digest of them.
type version uint64

const (
	// unwritten is the version of a task from whose records no work has been made.
	unwritten version = iota
	noRecords
	// unknownRecords differs from every version, itself included. A journal of format 1 has no digest of a file.
	unknownRecords
)

// payloadSeed may differ between processes, since history keeps the payloads themselves.
var payloadSeed = maphash.MakeSeed()

func versionOf(data model.Message) version {
	switch {
	case data.FileSize == 0:
		return version(maphash.Bytes(payloadSeed, data.Payload))
	case data.Digest == 0:
		return unknownRecords
	}
	return version(data.Digest)
}

// versionsOf returns what an attempt's messages have for each of the vertex's targets, in their order.
func (v *vertexRun) versionsOf(messages []model.Message) []version {
	versions := make([]version, len(v.targets))
	for i := range versions {
		versions[i] = noRecords
	}
	for _, m := range messages {
		if m.Kind != model.Data {
			continue
		}
		// An entry of history has not been checked yet.
		if to := v.run.byName[m.To]; to != nil && to.bySource[v.id] != nil {
			versions[to.bySource[v.id].targetIndex] = versionOf(m)
		}
	}
	return versions
}

// versionLog has the version of each source task's records on an edge. It outlasts the records themselves.
type versionLog []version

// wouldChange reports whether consumers may have read something other than next from a task.
func (l versionLog) wouldChange(task int, next version) bool {
	if task >= len(l) || l[task] == unwritten {
		return false
	}
	return l[task] != next || next == unknownRecords
}

func (l *versionLog) set(task int, next version) {
	if missing := task + 1 - len(*l); missing > 0 {
		*l = append(*l, make([]version, missing)...)
	}
	(*l)[task] = next
}

func (v *vertexRun) setVersions(task int, versions []version) {
	for i, e := range v.targets {
		e.versions.set(task, versions[i])
	}
}
