package main

import (
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"image/color"
	"image/png"
	"io"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/goccy/go-graphviz"
	"github.com/rogpeppe/go-internal/testscript"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fsmgen/fsmgen/dsl"
	"github.com/fsmgen/fsmgen/gen/diagram"
	"github.com/fsmgen/fsmgen/internal/scripts"
)

// No test here may be parallel: go-graphviz fails from two goroutines.

func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"fsmdraw": main}) }

func TestScripts(t *testing.T) { scripts.Run(t, "testdata") }

func picture(t *testing.T, text string) *diagram.Picture {
	t.Helper()
	m := dsl.Compile([]byte(text), dsl.Options{}).Machine
	require.NotNil(t, m)
	p, err := diagram.New(m, diagram.View{})
	require.NoError(t, err)
	return p
}

// readSVG returns the text and tooltips of a well-formed SVG, and its kinds of element.
func readSVG(t *testing.T, svg []byte) (texts []string, elements map[string]bool) {
	t.Helper()
	elements = map[string]bool{}
	for decoder := xml.NewDecoder(bytes.NewReader(svg)); ; {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return texts, elements
		}
		require.NoError(t, err)
		switch token := token.(type) {
		case xml.CharData:
			texts = append(texts, string(token))
		case xml.StartElement:
			elements[token.Name.Local] = true
			for _, attribute := range token.Attr {
				if attribute.Name.Local == "title" {
					texts = append(texts, attribute.Value)
				}
			}
		}
	}
}

func TestUsersTextStaysTextInSVG(t *testing.T) {
	for _, text := range []string{`</td><script>alert(1)</script>`, `&amp; &lt; &#65; & &x;`, `a\N\G\l\n\`, `"] node [x='y'] -->`, `%d é 開`} {
		p := picture(t, fmt.Sprintf("machine graph { initial node; event edge\n// %s\nstate node as %q { on edge -> digraph }\nstate digraph { ignore edge } }", text, text))
		svg, err := renderSVG(t.Context(), p, "a--b.fsm")
		require.NoError(t, err)
		texts, elements := readSVG(t, svg)
		assert.Subset(t, texts, []string{text, "as " + strconv.Quote(text), "graph", "node", "edge", "digraph"})
		assert.NotContains(t, elements, "script")

		graph, err := graphviz.ParseBytes(p.DOT("a.fsm"))
		require.NoError(t, err)
		nodes, err := graph.NodeNum()
		require.NoError(t, err)
		assert.Equal(t, 3, nodes, "two states and the initial dot")
	}
}

// A malformed label gives no error, only a picture without it.
func TestVertexSVGNamesEveryStateEventAndHook(t *testing.T) {
	content, err := os.ReadFile("../../machines/vertex.fsm")
	require.NoError(t, err)
	svg, err := renderSVG(t.Context(), picture(t, string(content)), "vertex.fsm")
	require.NoError(t, err)
	texts, _ := readSVG(t, svg)
	words := strings.Fields(strings.Join(texts, " "))
	m := dsl.Compile(content, dsl.Options{}).Machine
	for _, leaf := range m.Leaves {
		for i, rule := range leaf.Rules {
			if rule.Hook != nil {
				assert.Subset(t, words, []string{leaf.Name, m.Events[i].Name, rule.Hook.Name})
			}
		}
	}
}

func TestPNGHasLinesNotBlobs(t *testing.T) {
	content, err := os.ReadFile("../../machines/attempt.fsm")
	require.NoError(t, err)
	encoded, err := renderPNG(t.Context(), picture(t, string(content)), "attempt.fsm")
	require.NoError(t, err)
	image, err := png.Decode(bytes.NewReader(encoded))
	require.NoError(t, err)
	dark, size := 0.0, image.Bounds().Size()
	for y := range size.Y {
		for x := range size.X {
			if gray, _ := color.GrayModel.Convert(image.At(x, y)).(color.Gray); gray.Y < 160 {
				dark++
			}
		}
	}
	assert.InDelta(t, 0.02, dark/float64(size.X*size.Y), 0.015, "the share of ink")
}

func TestPictureTooLargeToLayOutIsRefused(t *testing.T) {
	var states strings.Builder
	for i := range maxStates + 1 {
		fmt.Fprintf(&states, "state S%d { ignore E }\n", i)
	}
	_, err := renderSVG(t.Context(), picture(t, "machine M { initial S0; event E\n"+states.String()+"}"), "m.fsm")
	assert.ErrorContains(t, err, "--focus")
}
