package engine

import (
	"github.com/fsmgen/fsmgen/runtime/engine/internal/protocol"
)

// Local returns the launcher that calls a DAG's functions in this process. A
// worker elsewhere builds the same DAG, and passes each Spec that it gets to this.
func Local(g *DAG) Launcher { return g.graph().LocalLauncher() }

// These are the interfaces and messages between the engine and whatever runs an attempt. The messages are plain data that
// encoding/json can carry, so an attempt may run in another process. Package [protocol] documents each method and field.
type (
	// Launcher runs attempts. Its method Launch takes a Spec and a Link, and returns a Result when the attempt has ended.
	Launcher = protocol.Launcher
	// Link is an attempt's way back to the engine, with the methods Heartbeat, Fetch and AwaitCommit.
	Link = protocol.Link

	// Spec says what an attempt is to do.
	Spec = protocol.Spec
	// Stage is the part of a Spec that a vertex's attempts share.
	Stage = protocol.Stage
	// Source is an edge into a vertex.
	Source = protocol.Source
	// Target is an edge that carries records out of a vertex.
	Target = protocol.Target

	// Fetch asks for the data of an edge.
	Fetch = protocol.Fetch
	// Batch is the answer to a Fetch.
	Batch = protocol.Batch
	// Piece is what a task reads of one source attempt.
	Piece = protocol.Piece

	// Result is how an attempt ended: with a Fault, or else in success and with messages.
	Result = protocol.Result
	// Fault is an attempt's error. Within one process, it wraps the original.
	Fault = protocol.Fault
)
