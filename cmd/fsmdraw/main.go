// Command fsmdraw draws a .fsm file as SVG, PNG, DOT, Mermaid or a page to explore.
// It also draws a failure that the simulator has saved. See docs/commands.md, or run it with --help.
//
// It lays out SVG and PNG with a copy of Graphviz that is compiled to WebAssembly, so Graphviz need not be
// installed. That copy takes time to start, which is why drawing is not a subcommand of fsmgen.
package main

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/fsmgen/fsmgen/cmd/internal/cli"
	"github.com/fsmgen/fsmgen/gen/diagram"
)

const description = `Draw a .fsm file as SVG, PNG, DOT, Mermaid or a page to explore. Graphviz need not be installed.

Given the .json file that a failing sim.Run or sim.Prove saves in the folder FSMGEN_SIM_FAILURES, draw a sequence diagram, as .html or .mmd.

Examples:

    fsmdraw -o order.svg order.fsm
    fsmdraw -o vertex.html --coverage arcs.jsonl vertex.fsm
    fsmdraw -o running.png --focus RUNNING vertex.fsm
    fsmdraw -o vertex.mmd --hide-state ERROR --hide-event V_TERMINATE,V_RECOVER vertex.fsm
    fsmdraw -o failure.html TestOrder.json

Exit codes: 0 fine, 1 findings, 2 bad usage or I/O.`

type command struct {
	Version kong.VersionFlag `help:"Print the version."`

	Out       string   `short:"o" required:"" placeholder:"OUT" help:"File to write: .svg, .png, .html, .dot or .mmd (Mermaid)."`
	HideEvent []string `placeholder:"EVENT" help:"Leave out these events."`
	HideState []string `placeholder:"STATE" help:"Leave out these states and their arcs."`
	HideHooks bool     `help:"Leave out the names of hooks."`
	Focus     string   `placeholder:"STATE" help:"Draw only what touches this state."`
	Coverage  []string `placeholder:"FILE" sep:"none" help:"In .html, mark the arcs that are not in this file, which tests write if FSMGEN_COVERAGE names it."`
	Format    string   `help:"Print findings as text on standard error, or as json on standard output." enum:"text,json" default:"text"`
	Path      string   `arg:"" name:"file" help:"A .fsm file, a folder that holds one, or the .json file of a failure."`
}

func main() { cli.Main("fsmdraw", description, &command{}) }

// renderer draws a picture. source is the name of its .fsm file.
type renderer func(ctx context.Context, p *diagram.Picture, source string) ([]byte, error)

// asText makes a renderer of a method that prints a picture as text.
func asText(write func(*diagram.Picture, string) []byte) renderer {
	return func(_ context.Context, p *diagram.Picture, source string) ([]byte, error) {
		return write(p, source), nil
	}
}

var renderers = map[string]renderer{
	".svg": renderSVG,
	".png": renderPNG,
	".dot": asText((*diagram.Picture).DOT),
	".mmd": asText((*diagram.Picture).Mermaid),
}

func (c *command) Run() error {
	if c.isFailure() {
		return c.drawFailure()
	}
	extension := strings.ToLower(filepath.Ext(c.Out))
	render := renderers[extension]
	isPage := extension == ".html"
	if c.Coverage != nil && !isPage {
		return errors.New("--coverage is only for .html")
	}
	if render == nil && !isPage {
		return fmt.Errorf("cannot tell the format of %s: end it in .svg, .png, .html, .dot or .mmd", c.Out)
	}
	source, err := cli.Reader{JSON: c.Format == "json"}.ReadOne(c.Path)
	if err != nil {
		return err
	}
	picture, err := diagram.New(source.Machine, diagram.View{HideEvents: c.HideEvent, HideStates: c.HideState, Focus: c.Focus, HideHooks: c.HideHooks})
	if err != nil {
		return err
	}
	if isPage {
		coverage, err := readCoverage(source.Machine, c.Coverage)
		if err != nil {
			return err
		}
		render = pageRenderer(source.Machine, coverage)
	}
	content, err := render(context.Background(), picture, filepath.Base(source.Path))
	if err != nil {
		return err
	}
	return cli.Write([]cli.Output{{Path: c.Out, Content: content}})
}
