package syntax_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"github.com/fsmgen/fsmgen/dsl/syntax"
)

func TestEditsKeepEncodingAndLineEnds(t *testing.T) {
	for _, codec := range []encoding.Encoding{unicode.UTF8, unicode.UTF8BOM, unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), unicode.UTF16(unicode.BigEndian, unicode.UseBOM)} {
		for _, end := range []string{"\n", "\r\n", "\r"} {
			save := func(name string) []byte {
				content, err := codec.NewEncoder().Bytes([]byte("// é" + end + "/* 😀 */ machine " + name + " {}" + end))
				require.NoError(t, err)
				return content
			}
			file, _ := syntax.Parse(save("Old"))
			edited, err := syntax.Apply(save("Old"), []syntax.Edit{{Span: file.Machine.Name.Span, Text: "Néw\n"}})
			require.NoError(t, err)
			assert.Equal(t, save("Néw"+end), edited)
		}
	}
}
