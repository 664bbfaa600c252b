// Package journal keeps a DAG's history on disk, so that a run can resume after a crash, a stop or a failure.
// A [Journal] is an [engine.History]:
//
//	j, err := journal.Open("state")
//	if err != nil {
//		return err
//	}
//	defer j.Close()
//	err = g.Run(ctx, engine.WithHistory(j, inputVersion), engine.WithTempDir("state"))
//
// # Writing
//
// [Journal.Append] adds an entry in memory and returns at once. A background goroutine writes the entries
// in batches, one transaction for each batch, and [Journal.Sync] waits until those appended so far are on disk.
// After a write has failed, the journal accepts no more entries, because a history with a gap would mislead
// the next run.
//
// # Files
//
// A journal is a folder of numbered bbolt databases, called segments. [Open] reads and checks all the existing
// segments, and then creates a new one to write to. An old segment is never written again, so a crash cannot
// spoil what earlier runs recorded. Every entry has a checksum. If anything is missing or damaged, Open returns
// [ErrDamaged] instead of a partial history.
//
// # One run at a time
//
// An open journal holds a lock on its segment, so a second Open of the folder fails with [ErrInUse], in any process.
// [Journal.Claim] similarly keeps two runs from sharing one open Journal.
//
// See docs/recovery.md for what the engine records and how it resumes.
package journal
