package diagram

import (
	"bytes"
	"strings"

	"github.com/yuin/goldmark/ast"
	markdown "github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"

	"github.com/fsmgen/fsmgen/dsl/diag"
	"github.com/fsmgen/fsmgen/importer/internal/chart"
)

// ReadMarkdown returns a machine for each state diagram in the code blocks of a Markdown file.
func ReadMarkdown(source *chart.Source) ([]*chart.Machine, error) {
	if err := checkNesting(source); err != nil {
		return nil, err
	}
	content := withPlainFences(source.Text)
	// HTML is left to be read as paragraphs, so that a fence directly after <details> still counts.
	document := markdown.NewParser(markdown.WithBlockParsers(
		util.Prioritized(markdown.NewSetextHeadingParser(), 1),
		util.Prioritized(markdown.NewListParser(), 2),
		util.Prioritized(markdown.NewListItemParser(), 3),
		util.Prioritized(markdown.NewCodeBlockParser(), 4),
		util.Prioritized(markdown.NewATXHeadingParser(), 5),
		util.Prioritized(markdown.NewFencedCodeBlockParser(), 6),
		util.Prioritized(markdown.NewBlockquoteParser(), 7),
		util.Prioritized(markdown.NewParagraphParser(), 8),
	)).Parse(text.NewReader(content))

	var blocks []block
	heading := ""
	// The walk fails only if this function does.
	_ = ast.Walk(document, func(n ast.Node, isEntering bool) (ast.WalkStatus, error) {
		if !isEntering {
			return ast.WalkContinue, nil
		}
		switch n := n.(type) {
		case *ast.Heading:
			heading = string(n.Lines().Value(content))
		case *ast.FencedCodeBlock:
			language := strings.Trim(string(n.Language(content)), "{}")
			blocks = append(blocks, block{lines: linesIn(source, n), heading: heading, isPlantUML: isPlantUMLName(language)})
		case *ast.CodeBlock:
			blocks = append(blocks, block{lines: linesIn(source, n), heading: heading})
		}
		return ast.WalkContinue, nil
	})
	return readBlocks(source, blocks, "the file has no state diagram: no code block starts with `stateDiagram-v2`, or holds one in PlantUML")
}

// maxNesting bounds the quotes and lists that one line opens. The parser's time grows with its square.
const maxNesting = 200

func checkNesting(source *chart.Source) error {
	offset := 0
	for l := range strings.Lines(source.Text) {
		markers := strings.TrimSuffix(l, strings.TrimLeft(l, " \t>-*+.)0123456789"))
		if len(markers) > maxNesting && strings.Count(markers, ">")+len(strings.Fields(markers)) > maxNesting {
			return chart.Errorf(diag.Limit, source.At(offset), "quotes and lists are nested too deeply: the limit is %d levels", maxNesting)
		}
		offset += len(l)
	}
	return nil
}

func isPlantUMLName(language string) bool {
	return language == "plantuml" || language == "puml" || language == "uml"
}

func linesIn(source *chart.Source, n ast.Node) (lines []line) {
	for _, segment := range n.Lines().Sliced(0, n.Lines().Len()) {
		lines = append(lines, linesOf(source, segment.Start, segment.Stop)...)
	}
	return lines
}

var (
	otherOpener = pattern("^\\s*(?::::+\\s*\\{?mermaid|<(?:div|pre)\\b[^>]*mermaid[^>]*>\\s*$|\\{\\{[<%]\\s*mermaid)|^(?: {4}|\t)\\s*```+\\s*mermaid")
	otherCloser = pattern("^\\s*(?::::+\\s*$|</(?:div|pre)>|\\{\\{[<%]\\s*/mermaid|```)")
)

// withPlainFences rewrites the ways in which site generators and wikis wrap a diagram, such as `::: mermaid`, as
// fences. Every line keeps its place.
func withPlainFences(document string) []byte {
	content := []byte(document)
	isInside := false
	for l := range bytes.Lines(content) {
		if isInside && otherCloser().Match(l) || !isInside && bytes.Contains(l, []byte("mermaid")) && otherOpener().Match(l) {
			isInside = !isInside
			fence := bytes.TrimSuffix(l, []byte("\n"))
			copy(fence, "~~~"+strings.Repeat(" ", len(fence)))
		}
	}
	return content
}
