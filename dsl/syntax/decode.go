package syntax

import (
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/fsmgen/fsmgen/dsl/diag"
)

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// decode sets the file's Source and reports whether it is text.
func (p *parser) decode(content []byte) bool {
	decoded, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), content)
	text := lineEnds.Replace(string(decoded))
	if err != nil || strings.IndexByte(text, 0) >= 0 {
		p.found.Add(diag.Encoding, diag.FileStart, "this is a binary file, not UTF-8 text: it holds NUL bytes").
			Suggest("check the file name; if this is the machine, save it as UTF-8")
		return false
	}
	p.file.Source = text
	for i, r := range text {
		if r == utf8.RuneError && !strings.HasPrefix(text[i:], string(utf8.RuneError)) {
			at := spanFrom(spanFrom(diag.FileStart.Start, text[:i]).End, text[i:i+1])
			p.found.Add(diag.Encoding, at, "byte 0x%02X is not UTF-8: the file is binary or in another encoding", text[i]).
				Suggest("save the file as UTF-8")
			return false
		}
	}
	return true
}
