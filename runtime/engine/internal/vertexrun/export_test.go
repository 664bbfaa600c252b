package vertexrun

import (
	"github.com/fsmgen/fsmgen/runtime/engine/internal/exchange"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/manager"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/output"
)

// These show the tests what the hooks have noted.

func (v *Vertex) IsStartDue() bool            { return v.startup.isStartDue }
func (v *Vertex) Distance() int32             { return v.startup.distance }
func (v *Vertex) SourcesStarted() int         { return v.startup.sourcesStarted }
func (v *Vertex) KnowsTaskCount() bool        { return v.knowsTaskCount() }
func (v *Vertex) EmptyCompletionIsSent() bool { return v.size.emptyCompletionIsSent }
func (v *Vertex) SetUpHasEnded() bool         { return v.outputs.IsSetUp() || v.setUpError() != nil }
func (v *Vertex) Commits() *output.Commits    { return &v.commits }
func (v *Vertex) Manager() *manager.Manager   { return v.manager }
func (v *Vertex) FirstSource() *exchange.Edge { return v.sources[0].Edge }
