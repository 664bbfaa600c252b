package diagram

import (
	"fmt"
	"html"
	"slices"
	"strings"
	"unicode"
)

// HeadingSize is the point size of a state's name. Text of this size or larger is bold, which lets a renderer
// choose its font by size.
const HeadingSize = 14

const (
	textColour = "#1f2933"
	noteColour = "#5b6770"
)

// targetColours help to tell apart edges that cross. An edge and its label take the colour of the target state.
var targetColours = []string{"#1d4e89", "#8a4b08", "#6b2c91", "#0b6e6e", "#1e6b2e", "#a4161a", "#565b00", "#9c1b64"}

func (v vertex) colour() string {
	if !v.state.IsLeaf() {
		return textColour
	}
	return targetColours[v.state.Index%len(targetColours)]
}

// labelRows returns the table cells for labels.
func labelRows(colour string, labels []label) []string {
	var rows []string
	for _, l := range labels {
		triggers, detail := l.lines()
		rows = append(rows, textRows(colour, triggers...)...)
		if detail != "" {
			rows = append(rows, textRows(noteColour, "\u00a0"+detail)...)
		}
	}
	return rows
}

// lines returns a line for each trigger, and one for the hook and outcomes. If those are short, they share the last
// trigger's line, and detail is empty.
func (l label) lines() (triggers []string, detail string) {
	const shortLine = 30
	last := len(l.triggers) - 1
	detail = l.detail()
	triggers = slices.Clone(l.triggers)
	for i := range last {
		triggers[i] += ","
	}
	if detail != "" && len(triggers[last])+len(detail) < shortLine {
		triggers[last] += " " + detail
		detail = ""
	}
	return triggers, detail
}

func heading(text string, size int, colour string) string {
	return fmt.Sprintf(`<td><font point-size="%d" color="%s"><b>%s</b></font></td>`, size, colour, labelText(text))
}

func textRows(colour string, lines ...string) []string {
	rows := make([]string, len(lines))
	for i, line := range lines {
		rows[i] = `<td align="left"><font color="` + colour + `">` + labelText(line) + `</font></td>`
	}
	return rows
}

// htmlLabel makes a Graphviz HTML-like label with one cell in each row.
func htmlLabel(rows []string) string {
	return `<<table border="0" cellspacing="0" cellpadding="1"><tr>` + strings.Join(rows, "</tr><tr>") + `</tr></table>>`
}

// labelText escapes text for an HTML-like label. It also doubles backslashes, which Graphviz would read as \N, \G
// and the like.
func labelText(text string) string { return strings.ReplaceAll(html.EscapeString(text), `\`, `\\`) }

// tooltip returns a comment as a tooltip attribute to append to others. It replaces characters that XML cannot
// hold.
func tooltip(doc string) string {
	if doc == "" {
		return ""
	}
	text := strings.Map(func(r rune) rune {
		if !unicode.IsGraphic(r) {
			return ' '
		}
		return r
	}, doc)
	// Graphviz unescapes a tooltip twice, so its backslashes are doubled again.
	return `, tooltip="` + strings.ReplaceAll(labelText(fmt.Sprintf("%.1000s", text)), `\`, `\\`) + `"`
}
