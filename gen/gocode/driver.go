package gocode

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"strings"

	"github.com/dave/jennifer/jen"

	"github.com/fsmgen/fsmgen/dsl/goname"
	"github.com/fsmgen/fsmgen/dsl/machine"
	"github.com/fsmgen/fsmgen/gen/marker"
)

// Driver returns NAME_fsm_test.go for package pkg. source is the path of the
// .fsm file from there, and content its bytes.
func Driver(m *machine.Machine, home, pkg *goname.Package, source string, content []byte) ([]byte, error) {
	f := newFile(m, home, pkg)
	f.HeaderComment("// " + marker.Line(source))
	// The rows to paste are only text here, so the packages that they name must not be imported.
	scratch := newFile(m, home, pkg)
	qualifier := strings.TrimSuffix(scratch.spell(scratch.api("X")), "X")
	var states, events []jen.Code
	for _, s := range m.Leaves {
		states = append(states, f.api(f.names.State(s)).Op(":").Lit(qualifier+f.names.State(s)))
	}
	for _, e := range m.Events {
		events = append(events, f.api(f.names.Kind(e)).Op(":").Lit(scratch.spell(scratch.blankEvent(e))))
	}
	f.err = scratch.err
	f.template("driver", f.facts(), slots{
		"source": jen.Lit(source), "fingerprint": jen.Lit(fingerprint(content)),
		"states": rows(states), "events": rows(events),
	})
	return f.checkedBytes()
}

// fingerprint must agree with the test in templates/driver.go.tmpl, which cannot import it.
func fingerprint(content []byte) string {
	hash := sha256.New()
	for line := range bytes.SplitSeq(bytes.TrimSpace(bytes.TrimPrefix(content, []byte("\uFEFF"))), []byte("\n")) {
		hash.Write(bytes.TrimSpace(line))
		hash.Write([]byte("\n"))
	}
	return hex.EncodeToString(hash.Sum(nil))
}

// blankEvent makes an event with a payload of zero values.
func (f *file) blankEvent(e *machine.Event) *jen.Statement {
	args := make([]jen.Code, len(e.Params))
	for i, p := range e.Params {
		if args[i] = jen.Id(p.Type.Zero); p.Type.Zero == "" {
			args[i] = jen.Op("*").New(f.goType(p.Type))
		}
	}
	return f.api(f.names.Event(e)).Call(args...)
}

func (f *file) spell(code *jen.Statement) string {
	var text strings.Builder
	f.err = errors.Join(f.err, code.RenderWithFile(&text, f.File))
	return strings.TrimSpace(text.String())
}
