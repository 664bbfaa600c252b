// Package count is Tez's OrderedWordCount as a DAG: tokenize -> sum -> order.
package count

import (
	"github.com/fsmgen/fsmgen/runtime/edge"
	"github.com/fsmgen/fsmgen/runtime/engine"
	"github.com/fsmgen/fsmgen/runtime/vm"
)

// The vertices.
const (
	Tokenize = "tokenize"
	Sum      = "sum"
	Order    = "order"
)

const (
	input  = "text"
	output = "counts"
)

// Job is the counting of the words of some files and folders into a new folder.
type Job struct {
	Inputs []string
	Out    string
	// State, if set, is a folder of the run's own, which is no part of the input.
	State string
}

// DAG returns the job's graph. wrap gets each vertex's function, and returns the one to run.
func (j Job) DAG(wrap func(engine.TaskFunc) engine.TaskFunc) *engine.DAG {
	g := engine.NewDAG("wordcount")
	tokenizing := g.Vertex(Tokenize, engine.Deferred, wrap(tokenize)).Input(input, j.splits)
	summing := g.Vertex(Sum, 64, wrap(sum), engine.ManagedBy(vm.Shuffle{AutoParallelism: true, BytesPerTask: 2 << 20}))
	ordering := g.Vertex(Order, 1, wrap(order)).Output(output, engine.Directory(j.Out))
	g.Connect(tokenizing, summing, edge.ScatterGather)
	g.Connect(summing, ordering, edge.ScatterGather)
	return g
}
