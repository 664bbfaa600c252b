package diagram

import (
	"fmt"
	"html"
	"slices"
	"strings"
	"unicode"

	"github.com/fsmgen/fsmgen/dsl/machine"
)

// HeadingSize is the point size from which text is bold.
const HeadingSize = 14

const (
	ink   = "#1f2933"
	faint = "#5b6770"
)

// targetColours tell apart edges that cross. Each edge and its label take the colour of its target.
var targetColours = []string{"#1d4e89", "#8a4b08", "#6b2c91", "#0b6e6e", "#1e6b2e", "#a4161a", "#565b00", "#9c1b64"}

func colour(leaf *machine.State) string { return targetColours[leaf.Index%len(targetColours)] }

func labelRows(colour string, labels []label) []string {
	const shortLine = 30
	var rows []string
	for _, l := range labels {
		last, detail := len(l.events)-1, l.detail()
		lines := slices.Clone(l.events)
		for i := range last {
			lines[i] += ","
		}
		if detail != "" && len(lines[last])+len(detail) < shortLine {
			lines[last], detail = lines[last]+" "+detail, ""
		}
		rows = append(rows, textRows(colour, lines...)...)
		if detail != "" {
			rows = append(rows, textRows(faint, "\u00a0"+detail)...)
		}
	}
	return rows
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

func htmlLabel(rows []string) string {
	return `<<table border="0" cellspacing="0" cellpadding="1"><tr>` + strings.Join(rows, "</tr><tr>") + `</tr></table>>`
}

// labelText also doubles backslashes, which Graphviz would read as \N, \G and the like.
func labelText(text string) string { return strings.ReplaceAll(html.EscapeString(text), `\`, `\\`) }

// tooltip returns a comment as an attribute to append, with only what XML can hold.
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
	// Graphviz reads a tooltip's backslashes twice over.
	return `, tooltip="` + strings.ReplaceAll(labelText(fmt.Sprintf("%.1000s", text)), `\`, `\\`) + `"`
}
