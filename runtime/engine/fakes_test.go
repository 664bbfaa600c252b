package engine_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/fsmgen/fsmgen/runtime/engine"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/dagrun"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/enginetest"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/env"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/vertexrun"
	"github.com/fsmgen/fsmgen/runtime/model"
)

var errBoom = enginetest.ErrBoom

// directory is all that engine.Directory returns, for committers that wrap it.
type directory interface {
	engine.Collector
	engine.Suspender
	engine.Verifier
}

func dagOf(r *engine.Run) *dagrun.DAG {
	d, _ := enginetest.Inside(r)
	return d
}

func envOf(r *engine.Run) *env.Env {
	_, e := enginetest.Inside(r)
	return e
}

func verticesOf(r *engine.Run) []*vertexrun.Vertex { return dagOf(r).Vertices() }

// endingOf spells how a run has ended.
func endingOf(r *engine.Run) string {
	if ended, failed := errors.AsType[*engine.DAGError](r.Wait()); failed {
		return fmt.Sprintf("%v (%v)", ended.End, ended.Cause)
	}
	return fmt.Sprintf("%v (%v)", model.Succeeded, model.NoCause)
}

func cancelled() context.Context {
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	return ctx
}

func overJSON[T any](sent T) (received T) {
	text, err := json.Marshal(sent)
	if err == nil {
		err = json.Unmarshal(text, &received)
	}
	if err != nil {
		panic(err)
	}
	return received
}
