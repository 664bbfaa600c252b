package diagram

import (
	"strings"

	"github.com/fsmgen/fsmgen/dsl/diag"
	"github.com/fsmgen/fsmgen/importer/internal/chart"
)

// commentOrDirective reads a line that is not part of the diagram itself. It removes a comment from the end of any other.
func (p *plantUMLParser) commentOrDirective(l *line) (isRead bool, err error) {
	if strings.HasPrefix(l.text, "'") {
		p.comment.AddDoc(strings.TrimLeft(l.text, "'"))
		return true, nil
	}
	if err := p.blockComment(l); err != nil || l.text == "" {
		return true, err
	}
	switch {
	case startsPlantUML(*l):
		// The name may be that of a picture's file, or be written as (id=name).
		name := strings.TrimPrefix(strings.Trim(strings.TrimPrefix(l.text, "@startuml"), ` "()`), "id=")
		if name, _, _ = strings.Cut(name[strings.LastIndexByte(name, '/')+1:], "."); name != "" {
			p.root.title = []string{name}
		}
		return true, nil
	case strings.HasPrefix(l.text, "<style>") && !strings.HasSuffix(l.text, "</style>"):
		_, err := p.linesUntil(*l, func(text string) bool { return strings.HasSuffix(text, "</style>") })
		return true, err
	case l.text[0] == '!' && !plantUMLLayout().MatchString(l.text):
		return true, p.preprocessor(*l)
	}
	return strings.HasPrefix(l.text, "<style>"), nil
}

// blockComment takes the text between /' and '/ out of a line, and out of the lines after it.
func (p *plantUMLParser) blockComment(l *line) error {
	before, rest, opens := strings.Cut(l.text, "/'")
	comment, after, closes := strings.Cut(rest, "'/")
	// In the middle of a line, the two characters may be part of a label.
	if !opens || before != "" && !closes {
		return nil
	}
	p.comment.AddDoc(comment)
	if !closes {
		_, err := p.linesUntil(*l, func(text string) bool {
			comment, after, closes = strings.Cut(text, "'/")
			p.comment.AddDoc(comment)
			return closes
		})
		if err != nil {
			return err
		}
	}
	l.text = strings.TrimSpace(before + after)
	return nil
}

var macroDefinition = pattern(`^!\s*(?:unquoted\s+)?(procedure|function|definelong)\b`)

// preprocessor warns of a line that starts with an exclamation mark. None is carried out.
func (p *plantUMLParser) preprocessor(l line) error {
	p.root.Absorb(p.takeComment())
	directive := strings.TrimSpace(l.text[1:])
	switch {
	case strings.HasPrefix(directive, "include") || strings.HasPrefix(directive, "import"):
		p.root.Warn(diag.NotImported, l.at, "%s is not opened, so any states in it are left out", chart.Quote(l.text))
	case strings.HasPrefix(directive, "if"):
		p.root.Warn(diag.ChangedMeaning, l.at, "%s is not tested, so all its branches are read", chart.Quote(l.text))
	case strings.HasPrefix(directive, "e"): // This is an else or an end, whose start has had its warning.
	default:
		p.root.Warn(diag.NotImported, l.at, "%s is not carried out, so macros and variables are read as plain names", chart.Quote(l.text))
	}
	macro := macroDefinition().FindStringSubmatch(l.text)
	if macro == nil || strings.Contains(l.text, "!return") {
		return nil
	}
	_, err := p.linesUntil(l, func(text string) bool { return strings.ReplaceAll(text, " ", "") == "!end"+macro[1] })
	return err
}
