// Package engine runs a DAG of Go functions with Apache Tez's guarantees: retries,
// speculation, re-runs of lost data, and outputs that appear only on success.
//
//	g := engine.NewDAG("report")
//	read := g.Vertex("read", engine.Deferred, readPart).Input("files", listParts)
//	sum := g.Vertex("sum", 8, sumUp).Output("totals", engine.Directory("out"))
//	g.Connect(read, sum, edge.ScatterGather)
//	err := g.Run(ctx)
//
// # Vertices, tasks and attempts
//
// A [DAG] is made of vertices. A [Vertex] is a number of tasks that run the same function, and each run of
// a task is an attempt. The function gets a [Task], from which it reads the records of the vertices before
// it, and to which it writes records for those after it. An edge's router says which task reads what.
//
// If an attempt fails, the task makes another. With [Speculate], a slow attempt gets a second one beside it.
// The first attempt to succeed is the task's winner, and only the winner's records and files count.
//
// # What runs when
//
// A vertex's manager, from package vm, decides how many tasks there are and when each may run. An
// attempt then needs one of the run's slots, of which there are as many as [WithSlots] says. While it waits
// for input it lends its slot out, so consumers never keep their producers from running.
//
// # Outputs
//
// An output has a committer, such as [Directory]. The engine sets it up before the vertex starts, and commits it
// when the whole DAG has succeeded. If the DAG fails, the engine aborts it, so nothing partial is ever published.
//
// # Going on after a crash
//
// With [WithHistory], a run records each finished task. The next run with the same history keeps that work and
// does the rest, whether the last one crashed, failed or was stopped. Package journal keeps a history on disk.
//
// # Understanding a run
//
// [Run.Status] has the times, the records on each edge and the errors of failed attempts, and [Status.WriteDOT] draws
// that. With [WithTimeline], [Run.WriteTimeline] writes what each slot did, in a format that Perfetto shows.
//
// # How it works
//
// The DAG, each vertex, each task and each attempt is a state machine, generated from the files in the
// repository's machines folder. They all run on one dispatcher and talk to each other by events. Whatever may
// be slow, such as your functions and committers, runs as a job, whose result comes back as an event. So
// package sim can run a whole DAG in many orders. This package is only the public face: docs/architecture.md
// describes the internal packages that hold the machines' hooks. The manual is docs/engine.md.
package engine
