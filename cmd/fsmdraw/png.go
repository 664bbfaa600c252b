package main

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"os"
	"slices"

	"github.com/goccy/go-graphviz"
	"github.com/goccy/go-graphviz/gvc"
	"golang.org/x/image/font"
	"golang.org/x/image/font/gofont/gomono"
	"golang.org/x/image/font/gofont/gomonobold"
	"golang.org/x/image/font/opentype"

	"github.com/fsmgen/fsmgen/gen/diagram"
	"github.com/fsmgen/fsmgen/gen/marker"
)

const (
	dotsPerInch = 120
	// maxPixels limits the image, which takes 4 bytes a pixel while it is drawn.
	maxPixels = 100_000_000
)

func renderPNG(ctx context.Context, p *diagram.Picture, source string) ([]byte, error) {
	canvas := &canvas{ImageRenderer: &gvc.ImageRenderer{DefaultRenderEngine: &gvc.DefaultRenderEngine{}}, faces: map[float64]font.Face{}}
	graphviz.SetFontLoader(canvas.face)
	render, renderErr := gvc.NewRenderPlugin(ctx, "png", canvas)
	device, deviceErr := gvc.PNGDevicePlugin(ctx)
	if err := errors.Join(renderErr, deviceErr); err != nil {
		return nil, err
	}
	engine, err := graphviz.NewWithPlugins(ctx, render, device)
	if err != nil {
		return nil, err
	}
	image, err := layOut(ctx, engine, p, graphviz.PNG, func(g *graphviz.Graph) { g.SetDPI(dotsPerInch) })
	if canvas.sizeErr != nil {
		return nil, canvas.sizeErr
	}
	if err != nil {
		return nil, err
	}
	if canvas.undrawable != "" {
		fmt.Fprintf(os.Stderr, "fsmdraw: warning: the PNG font has only Latin, Greek and Cyrillic letters, so %q shows boxes; SVG has no such limit\n", canvas.undrawable)
	}
	return withComment(image, marker.Line(source)), nil
}

// canvas wraps go-graphviz's image renderer to work around two faults: the `filled` argument that it receives is
// arbitrary, and it ignores the resolution when it draws lines and text.
type canvas struct {
	*gvc.ImageRenderer
	// faces caches fonts by size.
	faces map[float64]font.Face
	// nodeFilled is set once a state's background is drawn, so that its second outline does not cover the first.
	nodeFilled bool
	// undrawable is the last text that had a character which the font lacks.
	undrawable string
	// sizeErr is set if BeginPage has refused an image that is too large.
	sizeErr error
}

func (c *canvas) BeginPage(ctx context.Context, job *gvc.Job) error {
	if job.Width()*job.Height() > maxPixels {
		c.sizeErr = fmt.Errorf("the picture is %d by %d pixels, and the limit for PNG is 100 million; write .svg, or draw a part with --focus", job.Width(), job.Height())
		return c.sizeErr
	}
	return c.ImageRenderer.BeginPage(ctx, job)
}

func (c *canvas) BeginNode(context.Context, *gvc.Job) error {
	c.nodeFilled = false
	return nil
}

// BezierCurve draws edges, and the rounded outlines of states and boxes.
func (c *canvas) BezierCurve(ctx context.Context, job *gvc.Job, points []*gvc.PointFloat, _ bool) error {
	if job.Object().Type() == gvc.NodeObjectType && !c.nodeFilled {
		c.nodeFilled = true
		if err := c.ImageRenderer.BezierCurve(ctx, job, points, true); err != nil {
			return err
		}
	}
	// Scale the pen from points to pixels for this curve.
	width := job.Object().PenWidth()
	job.Object().SetPenWidth(width * dotsPerInch / 72)
	defer job.Object().SetPenWidth(width)
	return c.ImageRenderer.BezierCurve(ctx, job, points, false)
}

// Polygon draws the page and arrowheads.
func (c *canvas) Polygon(ctx context.Context, job *gvc.Job, points []*gvc.PointFloat, _ bool) error {
	return c.ImageRenderer.Polygon(ctx, job, points, true)
}

// Ellipse draws the dot that marks the initial state, and the circles of history marks.
func (c *canvas) Ellipse(ctx context.Context, job *gvc.Job, points []*gvc.PointFloat, _ bool) error {
	if err := c.ImageRenderer.Ellipse(ctx, job, points, true); err != nil {
		return err
	}
	// A shape whose outline has the colour of its filling is complete.
	if job.Object().PenColor().RGBAUint() == job.Object().FillColor().RGBAUint() {
		return nil
	}
	return c.ImageRenderer.Ellipse(ctx, job, points, false)
}

func (c *canvas) TextSpan(ctx context.Context, job *gvc.Job, at *gvc.PointFloat, span *gvc.TextSpan) error {
	face, err := c.face(ctx, job, span.Font())
	if err != nil {
		return err
	}
	for _, r := range span.Text() {
		if _, drawable := face.GlyphAdvance(r); !drawable {
			c.undrawable = span.Text()
		}
	}
	return c.ImageRenderer.TextSpan(ctx, job, at, span)
}

// face returns Go Mono at the wanted size. Its characters are as wide as those of Courier, which the layout assumes.
func (c *canvas) face(_ context.Context, _ *gvc.Job, wanted *gvc.TextFont) (font.Face, error) {
	size := wanted.Size()
	if face, ok := c.faces[size]; ok {
		return face, nil
	}
	file := gomono.TTF
	if size >= diagram.HeadingSize {
		file = gomonobold.TTF
	}
	parsed, err := opentype.Parse(file)
	if err != nil {
		return nil, err
	}
	face, err := opentype.NewFace(parsed, &opentype.FaceOptions{Size: size, DPI: dotsPerInch})
	if err != nil {
		return nil, err
	}
	c.faces[size] = face
	return face, nil
}

// withComment inserts a text chunk after a PNG's header. The image/png package cannot write one.
func withComment(image []byte, comment string) []byte {
	const headerEnd = 33 // The signature and the IHDR chunk.
	const chunkType = "tEXt"
	data := "Comment\x00" + comment
	chunk := binary.BigEndian.AppendUint32(nil, uint32(len(data)))
	chunk = append(chunk, chunkType+data...)
	chunk = binary.BigEndian.AppendUint32(chunk, crc32.ChecksumIEEE([]byte(chunkType+data)))
	return slices.Concat(image[:headerEnd], chunk, image[headerEnd:])
}
