package page

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"html/template"
	"strings"

	"github.com/fsmgen/fsmgen/dsl/machine"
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

// HTML returns the page for a machine. source names its .fsm file. overview is Graphviz's svg element,
// or nil if the machine is too large for one. coverage may be nil.
func HTML(m *machine.Machine, source string, overview []byte, coverage *Coverage) ([]byte, error) {
	layout, err := template.New("page").Parse(readAssets("page.html"))
	if err != nil {
		return nil, err
	}
	style := readAssets("page.css")
	script := readAssets("model.js", "viewport.js", "fans.js", "diagram.js", "matrix.js", "details.js", "stepper.js", "main.js")
	out := bytes.NewBufferString("<!DOCTYPE html>\n" + marker.Markup(source) + "\n")
	err = layout.Execute(out, templateData{
		Name:     m.Name,
		Source:   source,
		Policy:   "default-src 'none'; style-src " + policyHash(style) + "; script-src " + policyHash(script),
		Style:    template.CSS(style),
		Script:   template.JS(script),
		Overview: template.HTML(overview),
		Data:     describe(m, coverage),
	})
	return out.Bytes(), err
}

// templateData is what page.html is executed with.
type templateData struct {
	Name, Source, Policy string
	Style                template.CSS
	Script               template.JS
	Overview             template.HTML
	Data                 machineData
}
