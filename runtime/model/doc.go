// Package model holds the types that the events of the DAG, vertex, task and attempt machines carry.
// They have their own package so that the generated machines and the engine can both import them.
//
// A DAG has vertices, a vertex has tasks, and each run of a task is an attempt. [VertexID], [TaskID] and
// [AttemptID] identify these, and each includes the ID of its parent.
//
// An [End] is the state in which one of them ended. If it was ended early, a [Cause] says why, and [Cause.End]
// gives the state that follows from that cause.
//
// An attempt reports its results in a [Message]. An attempt that cannot read another's output reports a [ReadError].
//
// Journals store these values, so the numbers of the constants and the JSON names of the fields must not change.
package model
