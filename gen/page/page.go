// Package page makes one self-contained HTML file in which to explore a machine.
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

// joined gives \n for line ends, whatever the checkout has, since the browser hashes it so.
func joined(names ...string) string {
	var text strings.Builder
	for _, name := range names {
		content, _ := assets.ReadFile("assets/" + name) // It is embedded.
		text.Write(content)
	}
	return strings.ReplaceAll(text.String(), "\r\n", "\n")
}

func hash(text string) string {
	sum := sha256.Sum256([]byte(text))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}

// HTML returns the page. overview is Graphviz's svg element, or nil for a machine too large for one. coverage may be nil.
func HTML(m *machine.Machine, source string, overview []byte, coverage *Coverage) ([]byte, error) {
	layout, err := template.New("page").Parse(joined("page.html"))
	if err != nil {
		return nil, err
	}
	style, script := joined("page.css"), joined("model.js", "viewport.js", "fans.js", "diagram.js", "matrix.js", "details.js", "stepper.js", "main.js")
	out := bytes.NewBufferString("<!DOCTYPE html>\n" + marker.Markup(source) + "\n")
	err = layout.Execute(out, struct {
		Name, Source, Policy string
		Style                template.CSS
		Script               template.JS
		Overview             template.HTML
		Data                 data
	}{
		m.Name, source, "default-src 'none'; style-src " + hash(style) + "; script-src " + hash(script),
		template.CSS(style), template.JS(script), template.HTML(overview), describe(m, coverage),
	})
	return out.Bytes(), err
}
