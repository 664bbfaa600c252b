// Package onefile builds an HTML page that holds its own style sheet and scripts, and may load or run nothing else.
package onefile

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"html/template"
	"strings"

	"github.com/fsmgen/fsmgen/gen/marker"
)

// Page names the parts of a page.
type Page struct {
	// Assets has a folder assets, with the template page.html, the style sheet page.css, and the scripts.
	Assets embed.FS
	// Scripts share one scope, in this order.
	Scripts []string
	// Source names the file that the page is made from.
	Source string
}

// templateData is what page.html is executed with.
type templateData[Content any] struct {
	Source, Policy string
	Style          template.CSS
	Script         template.JS
	Content        Content
}

// Render executes the page's template, and puts the generated-code marker before it.
func Render[Content any](p Page, content Content) ([]byte, error) {
	layout, err := template.New("page").Parse(p.read("page.html"))
	if err != nil {
		return nil, err
	}
	style := p.read("page.css")
	script := p.read(p.Scripts...)
	out := bytes.NewBufferString("<!DOCTYPE html>\n" + marker.Markup(p.Source) + "\n")
	err = layout.Execute(out, templateData[Content]{
		Source:  p.Source,
		Policy:  "default-src 'none'; style-src " + policyHash(style) + "; script-src " + policyHash(script),
		Style:   template.CSS(style),
		Script:  template.JS(script),
		Content: content,
	})
	return out.Bytes(), err
}

// read joins files of the assets folder. It converts CRLF line ends, because a browser does so before it checks a hash.
func (p Page) read(names ...string) string {
	var text strings.Builder
	for _, name := range names {
		content, _ := p.Assets.ReadFile("assets/" + name) // It is embedded.
		text.Write(content)
	}
	return strings.ReplaceAll(text.String(), "\r\n", "\n")
}

// policyHash returns the expression by which a Content-Security-Policy allows an inline script or style sheet.
func policyHash(text string) string {
	sum := sha256.Sum256([]byte(text))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}
