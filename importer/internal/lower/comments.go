package lower

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/fsmgen/fsmgen/importer/internal/chart"
)

// commentWidth is the number of characters at which the importer's own comments are wrapped.
const commentWidth = 100

// comments writes the comments of the result, and collects their warnings.
type comments struct {
	// warnings has each warning once, although it may be printed in several places.
	warnings []*chart.Finding
	isListed map[chart.Finding]bool
}

// text returns the source's comment, and then a TODO for each warning.
func (cs *comments) text(c chart.Comment) string {
	lines := []string{c.Doc()}
	isPrinted := map[chart.Finding]bool{}
	for _, warning := range c.Warnings {
		if isPrinted[*warning] {
			continue
		}
		isPrinted[*warning] = true
		lines = append(lines, wrap("TODO("+warning.At.String()+"): "+warning.Message+"."))
		if !cs.isListed[*warning] {
			cs.isListed[*warning] = true
			cs.warnings = append(cs.warnings, warning)
		}
	}
	return strings.TrimSpace(strings.Map(printable, strings.Join(lines, "\n")))
}

// printable keeps a comment from steering the terminal or editor that shows it.
func printable(r rune) rune {
	if r != '\n' && r != '\t' && unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) {
		return ' '
	}
	return r
}

// wrap breaks a sentence into lines between words.
func wrap(sentence string) string {
	var out strings.Builder
	width := 0
	for word := range strings.FieldsSeq(sentence) {
		length := utf8.RuneCountInString(word)
		switch {
		case width == 0:
		case width+1+length > commentWidth:
			out.WriteByte('\n')
			width = 0
		default:
			out.WriteByte(' ')
			width++
		}
		out.WriteString(word)
		width += length
	}
	return out.String()
}
