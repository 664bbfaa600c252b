package dagrun

import (
	"github.com/fsmgen/fsmgen/runtime/engine/internal/completion"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/history"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/output"
)

// These show the tests what the hooks have noted, and let them stand in for history.

func (d *DAG) Ends() *completion.Tracker     { return &d.ends }
func (d *DAG) Commits() *output.Commits      { return &d.commits }
func (d *DAG) SetPastEnding(e history.Entry) { d.pastEnding = e }
