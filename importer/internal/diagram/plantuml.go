package diagram

import (
	"slices"
	"strings"

	"github.com/fsmgen/fsmgen/dsl/diag"
	"github.com/fsmgen/fsmgen/importer/internal/chart"
)

// ReadPlantUML returns a machine for each state diagram in a PlantUML file.
func ReadPlantUML(source *chart.Source) ([]*chart.Machine, error) {
	whole := block{lines: linesOf(source, 0, len(source.Text)), isPlantUML: true}
	return readBlocks(source, []block{whole}, "the file has no PlantUML state diagram: no diagram has `[*]` or a `state` line")
}

func startsPlantUML(l line) bool { return strings.HasPrefix(l.text, "@startuml") }

// splitPlantUML returns each run of lines from a @startuml up to its @enduml. Lines without those marks are one diagram.
func splitPlantUML(lines []line) (diagrams [][]line) {
	if !slices.ContainsFunc(lines, startsPlantUML) {
		return [][]line{lines}
	}
	for {
		start := slices.IndexFunc(lines, startsPlantUML)
		if start < 0 {
			return diagrams
		}
		lines = lines[start:]
		end := slices.IndexFunc(lines, func(l line) bool { return strings.HasPrefix(l.text, "@end") })
		if end < 0 {
			return append(diagrams, lines)
		}
		diagrams = append(diagrams, lines[:end])
		lines = lines[end:]
	}
}

// plantUMLParser reads a PlantUML diagram.
type plantUMLParser struct{ parser }

// stateDiagramSign tells a state diagram from PlantUML's other kinds, which have arrows too.
var stateDiagramSign = pattern(`^\[\*\]|>\s*\[\*\]|^(?i:state)\s+[^\s:<-]|^hide empty description`)

// readPlantUML returns nil if the lines are not a state diagram.
func readPlantUML(lines []line) (*chart.Machine, error) {
	if !slices.ContainsFunc(lines, func(l line) bool { return stateDiagramSign().MatchString(l.text) }) {
		return nil, nil
	}
	p := &plantUMLParser{parser{graph: newGraph(lines[0].at), rest: lines}}
	if err := p.readAll(p.statement); err != nil {
		return nil, err
	}
	return convert(p.graph, "PlantUML")
}

var (
	// plantUMLArrow matches such arrows as ->, -down->, <-left- and -[#red,dashed]->.
	plantUMLArrow = pattern(`(?i)(<?)-+(\[[^\]]*\])?(?:(?:left|right|up|down|le|ri|do|l|r|u|d)(\[[^\]]*\])?-*)?-*>(?:[ox]\s)?|(<)-+(\[[^\]]*\])?(?:(?:left|right|up|down|le|ri|do|l|r|u|d)(\[[^\]]*\])?-)?-*`)
	// colourPart has a colon that does not start a label, as in `#pink;line:red`.
	colourPart = pattern(`([#;](?:back|line|text|header)(?:\.\w+)?):`)
	// decoration is a colour, link or tag that follows a name.
	decoration = pattern(`(".*?")|\s*##?(?:\[\w+\])?[\w#;./|\\-]*|\s*\[\[.*?\]\]|\s+\$\w+`)
	// plantUMLLayout matches the statements that only change the look.
	plantUMLLayout = pattern(`^(?i:(?:skinparam|skin|hide|show|remove|restore|scale|set|page|sprite|mainframe|url)\s+[^\s:]|(?:left to right|top to bottom) direction|allow_?mixing|!theme|!pragma)`)
	plantUMLProse  = pattern(`^(?i:(?:(?:left|right|center)\s+)?(title|caption|header|footer|legend))(?:\s+([^\s:].*))?$`)
	noteLink       = pattern(`^(\S+)\s+(?:\.+|-+)(?:\w*[.-]+)?>?\s+(\S+)$`)
)

func (p *plantUMLParser) statement(l line) error {
	l.text = p.withContinuations(l.text)
	if isRead, err := p.commentOrDirective(&l); isRead || err != nil {
		return err
	}
	if strings.EqualFold(l.text, "end state") {
		l.text = "}"
	}
	if isRead, err := p.bracketOrSeparator(l); isRead {
		return err
	}
	text := l.text
	if strings.Contains(text, "#") {
		text = colourPart().ReplaceAllString(text, "$1")
	}
	head, text, hasColon := cutOutside(text, ":")
	if strings.ContainsAny(head, "#$") || strings.Contains(head, "[[") {
		head = withoutDecorations(head)
	}
	return p.sentence(l, head, text, hasColon)
}

// withoutDecorations keeps the colour of an arrow, which stands between brackets in its middle.
func withoutDecorations(head string) string {
	head = strings.NewReplacer("[#", "[", ",#", ",").Replace(head)
	return strings.TrimSpace(decoration().ReplaceAllString(head, "$1"))
}

// withContinuations joins a line that ends in a backslash with the next.
func (p *plantUMLParser) withContinuations(text string) string {
	if !strings.HasSuffix(text, `\`) {
		return text
	}
	var joined strings.Builder
	for strings.HasSuffix(text, `\`) && len(p.rest) > 0 {
		joined.WriteString(strings.TrimSuffix(text, `\`))
		text = p.rest[0].text
		p.rest = p.rest[1:]
	}
	return joined.String() + text
}

// sentence reads a statement that has words. head is the part before any colon.
func (p *plantUMLParser) sentence(l line, head, text string, hasColon bool) error {
	// A title may hold an arrow, but `title --> A` is one.
	if prose := plantUMLProse().FindStringSubmatch(l.text); prose != nil && strings.IndexAny(prose[2], "-<") != 0 {
		return p.prose(strings.ToLower(prose[1]), prose[2], l)
	}
	rest, isDeclaration := cutKeyword(head, "state")
	if isDeclaration && !strings.HasPrefix(rest, "-") && !strings.HasPrefix(rest, "<-") {
		return p.stateLine(rest, text, l.at)
	}
	if rest, ok := cutKeyword(head, "note"); ok && !strings.HasPrefix(rest, "-") {
		return p.note(rest, text, hasColon, l)
	}
	if at := plantUMLArrow().FindStringIndex(head); at != nil {
		return p.drawnArrow(head[:at[0]], head[at[0]:at[1]], head[at[1]:], text, l.at)
	}
	switch link := noteLink().FindStringSubmatch(head); {
	case plantUMLLayout().MatchString(l.text):
		p.takeComment() // It was about the layout.
		return p.skipBraces(l)
	case link != nil && (p.isNote(link[1]) || p.isNote(link[2])):
	case hasColon && isID(head) && (unquote(head) != head || !strings.Contains(head, " ")):
		p.describe(p.mention(unquote(head), l.at, byMention), text, l.at)
	default:
		p.root.Warn(diag.NotImported, l.at, "%s is left out, because it is not a state, an arrow or a note", chart.Quote(l.text))
		if strings.HasSuffix(l.text, "{") {
			return p.openBox(p.open[len(p.open)-1], l.at) // A frame or package only groups what is drawn.
		}
	}
	return nil
}

func (p *plantUMLParser) isNote(id string) bool {
	return p.byID[id] != nil && p.byID[id].kind == noteNode
}

func (p *plantUMLParser) stateLine(head, description string, at chart.Pos) error {
	if name, ok := strings.CutSuffix(head, " begin"); ok {
		head = name + "{"
	}
	if opener, ok := strings.CutSuffix(head, "}"); ok {
		head = strings.TrimSuffix(strings.TrimSpace(opener), "{")
	}
	return p.declaration(head, description, at)
}

func (p *plantUMLParser) drawnArrow(left, shaft, right, label string, at chart.Pos) error {
	if strings.Contains(shaft, "hidden") {
		return nil // It only places the states.
	}
	left, right = strings.TrimSuffix(strings.TrimSpace(left), " x"), strings.TrimSpace(right)
	if strings.Contains(shaft, ">") {
		if err := p.arrow(left, right, label, at); err != nil {
			return err
		}
	}
	if shaft[0] == '<' {
		return p.arrow(right, left, label, at)
	}
	return nil
}

// prose reads a title, legend or the like, which is either the rest of its line or a block.
func (p *plantUMLParser) prose(keyword, text string, l line) error {
	if text == "" || keyword == "legend" && isAlignment(text) {
		texts, err := p.linesUntil(l, func(text string) bool { return strings.EqualFold(strings.ReplaceAll(text, " ", ""), "end"+keyword) })
		if err != nil {
			return err
		}
		text = strings.Join(texts, "\n")
	}
	lines := plainLines(unquote(text))
	if keyword == "title" && lines != nil {
		p.root.title = lines
		lines = lines[1:]
	}
	p.root.Absorb(p.takeComment())
	p.root.AddDoc(strings.Join(lines, "\n"))
	return nil
}

func isAlignment(text string) bool {
	isOther := func(word string) bool {
		return !slices.Contains([]string{"top", "bottom", "left", "right", "center"}, word)
	}
	return !slices.ContainsFunc(strings.Fields(text), isOther)
}

// skipBraces skips the block that a statement opens, if any.
func (p *plantUMLParser) skipBraces(l line) error {
	depth := 0
	isClosed := func(text string) bool {
		depth += strings.Count(text, "{") - strings.Count(text, "}")
		return depth <= 0
	}
	if isClosed(l.text) && (len(p.rest) == 0 || p.rest[0].text != "{") {
		return nil
	}
	_, err := p.linesUntil(l, isClosed)
	return err
}
