package gocode

import (
	"go/build/constraint"
	"strings"
	"unicode"

	"github.com/dave/jennifer/jen"

	"github.com/fsmgen/fsmgen/dsl/machine"
)

// comment returns paragraphs as // lines and the line break after them. Whatever
// the text, it stays a comment: the space after // rules out directives.
func comment(paragraphs ...string) *jen.Statement {
	var out strings.Builder
	for _, paragraph := range paragraphs {
		if paragraph == "" {
			continue
		}
		if out.Len() > 0 {
			out.WriteString("//\n")
		}
		for line := range strings.SplitSeq(paragraph, "\n") {
			line = strings.Map(commentRune, line)
			// The one directive that may follow a space.
			if constraint.IsPlusBuild("// " + line) {
				line = strings.Replace(line, "+build", `\+build`, 1)
			}
			out.WriteString(strings.TrimRight("// "+line, " \t") + "\n")
		}
	}
	return jen.Id(out.String())
}

// commentRune drops what the compiler refuses, and what could make code look like comment.
func commentRune(r rune) rune {
	if r != '\t' && (unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) || r == '\uFEFF') {
		return -1
	}
	return r
}

// docFor opens a declaration's comment with its Go name, as Go comments do. A
// comment that opens in another way follows lead.
func docFor(decl machine.Decl, goName, lead string) string {
	if rest, ok := strings.CutPrefix(decl.Doc, decl.Name+" "); ok && !strings.HasPrefix(rest, "and ") {
		return goName + " " + rest
	}
	return strings.Trim(lead+"\n"+decl.Doc, "\n")
}

// listItem wraps text as one item of a list in a doc comment.
func listItem(text string) string {
	const width = 100
	var out strings.Builder
	out.WriteString("  -")
	lineStart := 0
	for i, word := range strings.Fields(text) {
		if i > 0 && out.Len()-lineStart+len(word) > width {
			lineStart = out.Len()
			out.WriteString("\n   ")
		}
		out.WriteString(" " + word)
	}
	return out.String()
}
