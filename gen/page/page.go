package page

import (
	"embed"
	"html/template"

	"github.com/fsmgen/fsmgen/dsl/machine"
	"github.com/fsmgen/fsmgen/gen/diagram"
	"github.com/fsmgen/fsmgen/gen/internal/onefile"
)

//go:embed assets
var assets embed.FS

// Pictures are Graphviz's svg elements of one picture. The zero Pictures is for a machine that is too large to draw.
type Pictures struct {
	// Drawing has all labels, and Lines says what they stand for.
	Drawing []byte
	Lines   []diagram.Line
	// Across and Down are the two outlines. The page shows the one that suits its window.
	Across, Down []byte
}

var scripts = []string{
	"dom.js", "model.js", "engine.js", "viewport.js", "fans.js", "diagram.js", "matrix.js", "details.js", "stepper.js", "address.js", "main.js",
}

// HTML returns the page for a machine. source names its .fsm file. coverage may be nil.
func HTML(m *machine.Machine, source string, pictures Pictures, coverage *Coverage) ([]byte, error) {
	return onefile.Render(onefile.Page{Assets: assets, Scripts: scripts, Source: source}, content{
		Name:    m.Name,
		Drawing: template.HTML(pictures.Drawing),
		Across:  template.HTML(pictures.Across),
		Down:    template.HTML(pictures.Down),
		Data:    describe(m, pictures.Lines, coverage),
	})
}

// content is what page.html shows.
type content struct {
	Name                  string
	Drawing, Across, Down template.HTML
	Data                  machineData
}
