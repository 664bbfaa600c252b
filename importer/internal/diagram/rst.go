package diagram

import (
	"strings"

	"github.com/fsmgen/fsmgen/importer/internal/chart"
)

var rstDirective = pattern(`^\.\.\s+(mermaid|uml|plantuml|code-block|code|sourcecode)\s*::\s*(\S*)`)

// ReadRST returns a machine for each state diagram in the directives of a reStructuredText file.
func ReadRST(source *chart.Source) ([]*chart.Machine, error) {
	lines := linesOf(source, 0, len(source.Text))
	var blocks []block
	heading := ""
	for i := 0; i < len(lines); i++ {
		if i > 0 && lines[i-1].text != "" && isUnderline(lines[i].text) {
			heading = lines[i-1].text
		}
		match := rstDirective().FindStringSubmatch(lines[i].text)
		if match == nil {
			continue
		}
		body := indentedUnder(lines[i], lines[i+1:])
		i += len(body)
		b := block{lines: body, heading: heading, isPlantUML: isPlantUMLName(match[1]) || isPlantUMLName(match[2])}
		if strings.Contains(match[2], ".") {
			b.include = line{match[2], lines[i-len(body)].at}
		}
		blocks = append(blocks, b)
	}
	return readBlocks(source, blocks, "the file has no state diagram in a `mermaid` or `uml` directive; if one names another file, import that")
}

func isUnderline(text string) bool {
	return len(text) >= 3 && strings.ContainsAny(text[:1], `=-~^"'*+#`) && strings.Trim(text, text[:1]) == ""
}

// indentedUnder returns the first of the lines that are blank, or start further right than the opener.
func indentedUnder(opener line, lines []line) []line {
	depth := indentOf(opener)
	for i, l := range lines {
		if l.text != "" && indentOf(l) <= depth {
			return lines[:i]
		}
	}
	return lines
}

// tabWidth is reStructuredText's.
const tabWidth = 8

func indentOf(l line) int {
	before := l.at.Source.Text[:l.at.Offset]
	indent := before[strings.LastIndexByte(before, '\n')+1:]
	return len(indent) + (tabWidth-1)*strings.Count(indent, "\t")
}
