// Package engine runs a DAG of Go functions with Apache Tez's guarantees: retries,
// speculation, re-runs of lost data, and outputs that appear only on success.
//
//	g := engine.NewDAG("report")
//	read := g.Vertex("read", engine.Deferred, readPart).Input("files", listParts)
//	sum := g.Vertex("sum", 8, sumUp).Output("totals", engine.Directory("out"))
//	g.Connect(read, sum, edge.ScatterGather)
//	err := g.Run(ctx)
//
// Every change of state is a step of a generated machine on a dispatcher, and all
// other work is a job, so package sim can run it all. See docs/engine.md.
package engine
