package count

import (
	"github.com/fsmgen/fsmgen/runtime/edge"
	"github.com/fsmgen/fsmgen/runtime/engine"
	"github.com/fsmgen/fsmgen/runtime/vm"
)

// The names of the vertices.
const (
	Tokenize = "tokenize"
	Sum      = "sum"
	Order    = "order"
)

// The names of the DAG's input and output.
const (
	input  = "text"
	output = "counts"
)

// Job says which words to count, and where to put the result.
type Job struct {
	// Inputs names the files and folders to read.
	Inputs []string
	// Out is the folder to create.
	Out string
	// State is the folder for the run's journal, if it has one. It is never read as input.
	State string
}

// DAG returns the job's graph. wrap is applied to each vertex's function, which lets a caller add logging or inject faults.
func (j Job) DAG(wrap func(engine.TaskFunc) engine.TaskFunc) *engine.DAG {
	g := engine.NewDAG("wordcount")

	// The task count is deferred until j.splits has divided the input. There is then one task for each split.
	tokenizing := g.Vertex(Tokenize, engine.Deferred, wrap(tokenize)).Input(input, j.splits)

	// There are at most 64 tasks. The manager lowers the count so that each reads about 2 MiB.
	shuffle := vm.Shuffle{AutoParallelism: true, BytesPerTask: 2 << 20}
	summing := g.Vertex(Sum, 64, wrap(sum), engine.ManagedBy(shuffle))

	// The output folder appears only if the whole DAG succeeds.
	ordering := g.Vertex(Order, 1, wrap(order)).Output(output, engine.Directory(j.Out))

	g.Connect(tokenizing, summing, edge.ScatterGather)
	g.Connect(summing, ordering, edge.ScatterGather)
	return g
}
