package page

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"html/template"
	"strings"

	"github.com/fsmgen/fsmgen/dsl/machine"
	"github.com/fsmgen/fsmgen/gen/diagram"
	"github.com/fsmgen/fsmgen/gen/marker"
)

//go:embed assets
var assets embed.FS

// readAssets concatenates files of the assets folder. It converts CRLF line ends, because a browser does so before
// it checks a hash.
func readAssets(names ...string) string {
	var text strings.Builder
	for _, name := range names {
		content, _ := assets.ReadFile("assets/" + name) // It is embedded.
		text.Write(content)
	}
	return strings.ReplaceAll(text.String(), "\r\n", "\n")
}

// policyHash returns the source expression by which a Content-Security-Policy allows an inline script or style
// sheet.
func policyHash(text string) string {
	sum := sha256.Sum256([]byte(text))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}

// Pictures are Graphviz's svg elements of one picture. The zero Pictures is for a machine that is too large to draw.
type Pictures struct {
	// Drawing has all labels, and Lines says what they stand for.
	Drawing []byte
	Lines   []diagram.Line
	// Across and Down are the two outlines. The page shows the one that suits its window.
	Across, Down []byte
}

// scripts share one scope, in this order.
var scripts = []string{
	"dom.js", "model.js", "engine.js", "viewport.js", "fans.js", "diagram.js", "matrix.js", "details.js", "stepper.js", "address.js", "main.js",
}

// HTML returns the page for a machine. source names its .fsm file. coverage may be nil.
func HTML(m *machine.Machine, source string, pictures Pictures, coverage *Coverage) ([]byte, error) {
	layout, err := template.New("page").Parse(readAssets("page.html"))
	if err != nil {
		return nil, err
	}
	style := readAssets("page.css")
	script := readAssets(scripts...)
	out := bytes.NewBufferString("<!DOCTYPE html>\n" + marker.Markup(source) + "\n")
	err = layout.Execute(out, templateData{
		Name:    m.Name,
		Source:  source,
		Policy:  "default-src 'none'; style-src " + policyHash(style) + "; script-src " + policyHash(script),
		Style:   template.CSS(style),
		Script:  template.JS(script),
		Drawing: template.HTML(pictures.Drawing),
		Across:  template.HTML(pictures.Across),
		Down:    template.HTML(pictures.Down),
		Data:    describe(m, pictures.Lines, coverage),
	})
	return out.Bytes(), err
}

// templateData is what page.html is executed with.
type templateData struct {
	Name, Source, Policy  string
	Style                 template.CSS
	Script                template.JS
	Drawing, Across, Down template.HTML
	Data                  machineData
}
