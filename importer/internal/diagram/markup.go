package diagram

import (
	"html"
	"strings"
)

var (
	lineBreak = pattern(`(?i)</?br\s*/?>|\\[nlr]`)
	// styling matches the tags of HTML and PlantUML that change how text looks. Other angle brackets are text.
	styling = pattern(`(?i)</?(?:b|i|u|s|em|strong|code|small|big|sub|sup|span|div|p|center|font|color|back|size)(?:[\s:=][^<>]*)?>|<[&$][\w-]+>|\*\*`)
	// mermaidEntity is HTML's character reference with # in place of &.
	mermaidEntity = pattern(`&?#(\w+);|&\w+;`)
)

// plainLines returns the lines that a label or description shows, without their styling.
func plainLines(text string) (lines []string) {
	if strings.ContainsAny(text, `<\*`) {
		text = withoutStyling(lineBreak().ReplaceAllString(text, "\n"))
	}
	for piece := range strings.SplitSeq(text, "\n") {
		if strings.Contains(piece, ";") {
			piece = mermaidEntity().ReplaceAllStringFunc(piece, unescape)
		}
		if piece = strings.TrimSpace(piece); piece != "" {
			lines = append(lines, piece)
		}
	}
	return lines
}

// withoutStyling keeps an opening tag at the very end, as in "press <b>", since that styles nothing.
func withoutStyling(text string) string {
	last := strings.LastIndexByte(text, '<')
	if last > 0 && len(text)-last == len("<b>") && text[last+1] != '/' {
		return styling().ReplaceAllString(text[:last], "") + text[last:]
	}
	return styling().ReplaceAllString(text, "")
}

func unescape(entity string) string {
	reference := entity
	switch {
	case entity[0] == '&':
	case entity[1] >= '0' && entity[1] <= '9':
		reference = "&" + entity
	default:
		reference = "&" + entity[1:]
	}
	if text := html.UnescapeString(reference); text != reference {
		return text
	}
	return entity
}
