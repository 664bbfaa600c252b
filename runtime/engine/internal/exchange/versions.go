package exchange

import (
	"hash/maphash"

	"github.com/fsmgen/fsmgen/runtime/model"
)

// Version identifies the records that a task has written to one edge. Apart from the constants, it is a digest of them.
type Version uint64

const (
	// Unread is the version of a task from whose records no work has been made.
	Unread Version = iota
	// NoRecords is the version of a task that has written nothing to the edge, or is left out.
	NoRecords
	// UnknownRecords differs from every version, itself included. A journal of format 1 has no digest of a file.
	UnknownRecords
)

// payloadSeed may differ between processes, since history keeps the payloads themselves.
var payloadSeed = maphash.MakeSeed()

// VersionOf returns the version of the records in a Data message.
func VersionOf(data model.Message) Version {
	switch {
	case data.FileSize == 0:
		return Version(maphash.Bytes(payloadSeed, data.Payload))
	case data.Digest == 0:
		return UnknownRecords
	}
	return Version(data.Digest)
}

// WouldChange reports whether consumers may have read something other than next from a source task.
func (e *Edge) WouldChange(source int, next Version) bool {
	if source >= len(e.versions) || e.versions[source] == Unread {
		return false
	}
	return e.versions[source] != next || next == UnknownRecords
}

// SetVersion notes which records of a source task consumers get from now on.
func (e *Edge) SetVersion(source int, version Version) {
	if missing := source + 1 - len(e.versions); missing > 0 {
		e.versions = append(e.versions, make([]Version, missing)...)
	}
	e.versions[source] = version
}
