package format_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/fsmgen/fsmgen/dsl"
	"github.com/fsmgen/fsmgen/dsl/format"
	"github.com/fsmgen/fsmgen/dsl/syntax"
)

func TestAFixKeepsTheEncodingAndTheLineEnds(t *testing.T) {
	const head = "machine M {\r\n initial É; event A, B\r\n state T { otherwise ignore }\r\n state É {\r\n  enter X\r\n"
	utf16 := func(text string) []byte {
		encoded, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes([]byte(text))
		require.NoError(t, err)
		return encoded
	}
	content := utf16(head + "  on A do H -> É | // 😀\r\n   T\r\n }\r\n}\r\n")
	r := dsl.Compile(content, dsl.Options{})
	fixed, err := syntax.Apply(content, format.NewFixer(r.Syntax).MendAll(r.Findings))
	require.NoError(t, err)
	assert.Equal(t, utf16(head+"  on A do H { É -> stay // 😀\r\n   T -> T }\r\n  reject B\r\n }\r\n}\r\n"), fixed)
}
