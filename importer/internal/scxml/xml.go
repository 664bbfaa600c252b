package scxml

import (
	"encoding/xml"
	"errors"
	"io"
	"strings"

	"github.com/fsmgen/fsmgen/dsl/diag"
	"github.com/fsmgen/fsmgen/importer/internal/chart"
)

// maxDepth bounds the nesting of elements, since the reader recurses.
const maxDepth = 200

// element is an XML element, with its position and its comments.
type element struct {
	name       xml.Name
	attributes []xml.Attr
	children   []*element
	at         chart.Pos
	// comment has the comments before the element, beside it, and at the end of its content.
	comment chart.Comment
}

// attribute returns the value of an attribute that has no namespace, without space at either end.
func (e *element) attribute(name string) string {
	for _, a := range e.attributes {
		if a.Name.Space == "" && a.Name.Local == name {
			return strings.TrimSpace(a.Value)
		}
	}
	return ""
}

// parseXML returns an element that holds the document's outermost ones. The decoder knows only XML's own five
// entities, and never opens anything.
func parseXML(source *chart.Source) (*element, error) {
	decoder := xml.NewDecoder(strings.NewReader(source.Text))
	// The text is already UTF-8, whatever its declaration says.
	decoder.CharsetReader = func(_ string, input io.Reader) (io.Reader, error) { return input, nil }
	open := []*element{{}}
	// comment waits for the next element. sameLine is the latest element, until a line break follows its tag.
	var comment chart.Comment
	var sameLine *element
	for {
		at := source.At(int(decoder.InputOffset()))
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return open[0], nil
		}
		if err != nil {
			return nil, syntaxError(source.At(int(decoder.InputOffset())-1), err)
		}
		parent := open[len(open)-1]
		switch token := token.(type) {
		case xml.StartElement:
			if len(open) > maxDepth {
				return nil, chart.Errorf(diag.Limit, at, "elements are nested too deeply: the limit is %d levels", maxDepth)
			}
			sameLine = &element{name: token.Name, attributes: token.Attr, at: at, comment: comment}
			comment = chart.Comment{}
			parent.children = append(parent.children, sameLine)
			open = append(open, sameLine)
		case xml.EndElement:
			parent.comment.Absorb(comment)
			comment = chart.Comment{}
			sameLine = parent
			open = open[:len(open)-1]
		case xml.CharData:
			if strings.Contains(string(token), "\n") {
				sameLine = nil
			}
		case xml.Comment:
			if isLayout(string(token)) {
				break
			}
			if sameLine != nil && sameLine.comment.IsEmpty() {
				sameLine.comment.AddDoc(chart.Unindent(string(token)))
			} else {
				comment.AddDoc(chart.Unindent(string(token)))
			}
		}
	}
}

// isLayout reports whether a comment is one in which the editor scxmlgui keeps its drawing.
func isLayout(comment string) bool {
	comment = strings.TrimSpace(comment)
	return strings.HasPrefix(comment, "node-size-and-position ") || strings.HasPrefix(comment, "edge-path ")
}

func syntaxError(at chart.Pos, err error) error {
	message := strings.TrimPrefix(err.Error(), "xml: ")
	if mistake, ok := errors.AsType[*xml.SyntaxError](err); ok {
		message = mistake.Msg
	}
	if strings.Contains(message, "entity") {
		message += "; write & as &amp;, and spell out any entity that a DOCTYPE declares, since those are not read"
	}
	return chart.Errorf(diag.Syntax, at, "this is not valid XML: %s", message)
}
