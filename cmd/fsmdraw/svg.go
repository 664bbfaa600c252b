package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/goccy/go-graphviz"

	"github.com/fsmgen/fsmgen/gen/diagram"
	"github.com/fsmgen/fsmgen/gen/marker"
)

// Past these, layout takes minutes and gives a picture that nobody can read.
const (
	maxStates = 200
	maxEdges  = 300
)

func renderSVG(ctx context.Context, p *diagram.Picture, source string) ([]byte, error) {
	engine, err := graphviz.New(ctx)
	if err != nil {
		return nil, err
	}
	svg, err := layOut(ctx, engine, p, graphviz.SVG, nil)
	if err != nil {
		return nil, err
	}
	// Graphviz's own preamble names its version.
	_, body, _ := bytes.Cut(svg, []byte("<svg"))
	mark := marker.Line(strings.ReplaceAll(source, "--", "__")) // An XML comment cannot hold two dashes.
	return append([]byte("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<!-- "+mark+" -->\n<svg"), body...), nil
}

// layOut runs Graphviz once, and closes engine.
func layOut(ctx context.Context, engine *graphviz.Graphviz, p *diagram.Picture, format graphviz.Format, adjust func(*graphviz.Graph)) (content []byte, err error) {
	defer func() { err = errors.Join(err, engine.Close()) }()
	if states, edges := p.Size(); states > maxStates || edges > maxEdges {
		return nil, fmt.Errorf("the picture has %d states and %d edges, and the limit for SVG and PNG is %d states and %d edges; "+
			"draw a part with --focus, --hide-state or --hide-event, or write .dot", states, edges, maxStates, maxEdges)
	}
	graph, err := graphviz.ParseBytes(p.Drawing())
	if err != nil {
		return nil, err
	}
	if adjust != nil {
		adjust(graph)
	}
	var out bytes.Buffer
	err = engine.Render(ctx, graph, format, &out)
	return out.Bytes(), errors.Join(err, graph.Close())
}
