package engine

import (
	"github.com/fsmgen/fsmgen/runtime/engine/internal/history"
)

// History keeps what the runs of one DAG have done, so that one can go on where another stopped.
// Package journal has one. To write your own, implement Past, Append and Sync as [history.History] describes them.
type History = history.History

// Exclusive is a History that refuses a second run while one is using it. It adds the methods Claim and Release.
type Exclusive = history.Exclusive

// Entry is one thing that a run has done. A History need not know what entries mean, and can keep them as JSON.
type Entry = history.Entry

// EntryKind is a sort of Entry.
type EntryKind = history.EntryKind

// The kinds of Entry. Package [history] lists the fields that each has.
const (
	RunOpened            = history.RunOpened
	RunCleared           = history.RunCleared
	DAGStarted           = history.DAGStarted
	DAGEnding            = history.DAGEnding
	DAGCommitStarted     = history.DAGCommitStarted
	DAGFinished          = history.DAGFinished
	InputInitialized     = history.InputInitialized
	VertexPlanned        = history.VertexPlanned
	VertexConfigured     = history.VertexConfigured
	VertexInitialized    = history.VertexInitialized
	VertexStarted        = history.VertexStarted
	VertexCommitStarted  = history.VertexCommitStarted
	VertexCommitFinished = history.VertexCommitFinished
	VertexFinished       = history.VertexFinished
	GroupCommitStarted   = history.GroupCommitStarted
	GroupCommitFinished  = history.GroupCommitFinished
	CommitWithdrawn      = history.CommitWithdrawn
	EdgeDefined          = history.EdgeDefined
	EdgeRouted           = history.EdgeRouted
	AttemptStarted       = history.AttemptStarted
	AttemptFinished      = history.AttemptFinished
)
