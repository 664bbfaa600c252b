// Command mkrivals writes what a machine is raced against: the nested switch that
// a person would write for the same table, and the hooks that all contestants share.
package main

import (
	"bytes"
	_ "embed"
	"fmt"
	"go/format"
	"log"
	"os"
	"path"
	"slices"
	"strings"
	"text/template"

	"github.com/fsmgen/fsmgen/dsl"
	"github.com/fsmgen/fsmgen/dsl/goname"
	"github.com/fsmgen/fsmgen/dsl/machine"
)

//go:embed rivals.go.tmpl
var rivals string

type view struct {
	*machine.Machine
	Go              goname.Names
	Pkg, ImportPath string
	// Fields are the types of the switch's event struct, which events share as fsmgen's do.
	Fields  []*machine.Type
	FieldOf map[*machine.Event][]int
}

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: mkrivals FILE.fsm IMPORT-PATH")
	}
	if err := run(os.Args[1], os.Args[2]); err != nil {
		log.Fatal(err)
	}
}

func run(file, importPath string) error {
	content, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	m := dsl.Compile(content, dsl.Options{}).Machine
	if m == nil {
		return fmt.Errorf("%s has errors", file)
	}
	v := &view{Machine: m, Pkg: path.Base(importPath), ImportPath: importPath, FieldOf: map[*machine.Event][]int{}}
	v.Go = goname.In(v.Pkg, m.Name)
	for _, e := range m.Events {
		for _, p := range e.Params {
			v.FieldOf[e] = append(v.FieldOf[e], v.freeField(p.Type, v.FieldOf[e]))
		}
	}
	var out bytes.Buffer
	if err := template.Must(template.New("").Parse(rivals)).Execute(&out, v); err != nil {
		return err
	}
	code, err := format.Source(out.Bytes())
	if err != nil {
		return err
	}
	return os.WriteFile(v.Pkg+"_rivals_test.go", code, 0o666)
}

func (v *view) freeField(t *machine.Type, used []int) int {
	for i, field := range v.Fields {
		if field == t && !slices.Contains(used, i) {
			return i
		}
	}
	v.Fields = append(v.Fields, t)
	return len(v.Fields) - 1
}

// Args spells the fields that a rule's hook gets.
func (v *view) Args(rule *machine.Rule, e *machine.Event) string {
	var args strings.Builder
	for _, i := range rule.Passed(e) {
		fmt.Fprintf(&args, ", ev.F%d", v.FieldOf[e][i])
	}
	return args.String()
}

// Pair is one cell of the table, for the template.
type Pair struct {
	V     *view
	State *machine.State
	Event *machine.Event
	Rule  *machine.Rule
}

// Pairs returns the cells of a leaf that are not rejected.
func (v *view) Pairs(leaf *machine.State) (pairs []Pair) {
	for _, e := range v.Events {
		if rule := leaf.Rules[e.Index]; rule.Kind != machine.Reject {
			pairs = append(pairs, Pair{v, leaf, e, rule})
		}
	}
	return pairs
}
