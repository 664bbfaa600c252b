package importer

import (
	"bytes"
	"encoding/xml"
	"io"
	"strings"

	"golang.org/x/text/encoding/charmap"

	"github.com/fsmgen/fsmgen/dsl/diag"
	"github.com/fsmgen/fsmgen/dsl/syntax"
	"github.com/fsmgen/fsmgen/importer/internal/chart"
)

// decode returns a file as text. If it is too large or is not text, the findings say so.
func decode(file File) (*chart.Source, diag.List) {
	var found diag.List
	text, _ := syntax.Decode(fromDeclaredEncoding(file.Content), &found)
	return &chart.Source{Path: file.Path, Text: text}, found
}

// fromDeclaredEncoding converts XML that declares itself to be Latin-1, as some editors write it. Windows-1252 has
// all of Latin-1's letters.
func fromDeclaredEncoding(content []byte) []byte {
	if !bytes.HasPrefix(content, []byte("<?xml")) {
		return content
	}
	decoder := xml.NewDecoder(bytes.NewReader(content))
	decoder.CharsetReader = func(charset string, input io.Reader) (io.Reader, error) {
		if strings.EqualFold(charset, "ISO-8859-1") || strings.EqualFold(charset, "windows-1252") {
			content, _ = charmap.Windows1252.NewDecoder().Bytes(content) // Every byte has a character.
		}
		return input, nil
	}
	_, _ = decoder.RawToken() // This reads the declaration. The reader of the format reports any mistake in it.
	return content
}
