package sequence

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"html/template"
	"strings"

	"github.com/fsmgen/fsmgen/gen/marker"
	"github.com/fsmgen/fsmgen/runtime/sim/story"
)

//go:embed assets
var assets embed.FS

// HTML returns one page that needs no other file. source names the story's file.
func HTML(s *story.Story, source string) ([]byte, error) {
	layout, err := template.New("page").Parse(readAssets("page.html"))
	if err != nil {
		return nil, err
	}
	style := readAssets("page.css")
	script := readAssets("text.js", "diagram.js", "main.js")
	out := bytes.NewBufferString("<!DOCTYPE html>\n" + marker.Markup(source) + "\n")
	err = layout.Execute(out, templateData{
		Story:  s,
		Source: source,
		Policy: "default-src 'none'; style-src " + policyHash(style) + "; script-src " + policyHash(script),
		Style:  template.CSS(style),
		Script: template.JS(script),
	})
	return out.Bytes(), err
}

// templateData is what page.html is executed with.
type templateData struct {
	Story          *story.Story
	Source, Policy string
	Style          template.CSS
	Script         template.JS
}

// readAssets joins files of the assets folder. It converts CRLF line ends, because a browser does so before it checks a hash.
func readAssets(names ...string) string {
	var text strings.Builder
	for _, name := range names {
		content, _ := assets.ReadFile("assets/" + name) // It is embedded.
		text.Write(content)
	}
	return strings.ReplaceAll(text.String(), "\r\n", "\n")
}

// policyHash returns the expression by which a Content-Security-Policy allows an inline script or style sheet.
func policyHash(text string) string {
	sum := sha256.Sum256([]byte(text))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}
