package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"

	"github.com/goccy/go-graphviz"

	"github.com/fsmgen/fsmgen/gen/diagram"
	"github.com/fsmgen/fsmgen/gen/marker"
)

// Above these limits, layout takes minutes and gives an unreadable picture.
const (
	maxStates = 200
	maxEdges  = 300
)

// errTooLarge is wrapped by the error for a picture above the limits. Its text ends that message.
var errTooLarge = errors.New("draw a part with --focus, --hide-state or --hide-event, or write .html or .dot")

func renderSVG(ctx context.Context, p *diagram.Picture, source string) ([]byte, error) {
	element, err := svgElement(ctx, p)
	return append([]byte("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"+marker.Markup(source)+"\n"), element...), err
}

// svgElement returns the picture as an svg element. It leaves out Graphviz's preamble, which names its version.
func svgElement(ctx context.Context, p *diagram.Picture) ([]byte, error) {
	engine, err := graphviz.New(ctx)
	if err != nil {
		return nil, err
	}
	svg, err := layOut(ctx, engine, p, graphviz.SVG, nil)
	return svg[max(0, bytes.Index(svg, []byte("<svg"))):], err
}

// layOut runs Graphviz once, and closes engine. If adjust is not nil, it can change the graph first.
func layOut(ctx context.Context, engine *graphviz.Graphviz, p *diagram.Picture, format graphviz.Format, adjust func(*graphviz.Graph)) (content []byte, err error) {
	defer func() { err = errors.Join(err, engine.Close()) }()
	if states, edges := p.Size(); states > maxStates || edges > maxEdges {
		return nil, fmt.Errorf("the picture has %d states and %d edges, and the limit for SVG and PNG is %d states and %d edges; %w",
			states, edges, maxStates, maxEdges, errTooLarge)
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
