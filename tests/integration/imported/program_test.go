// Package imported generates and runs machines that `fsmgen import` has brought in, and compares them with their sources.
package imported

import (
	"bytes"
	"encoding/json"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/fsmgen/fsmgen/dsl"
	"github.com/fsmgen/fsmgen/dsl/goname"
	"github.com/fsmgen/fsmgen/dsl/machine"
	"github.com/fsmgen/fsmgen/gen"
	"github.com/fsmgen/fsmgen/importer"
	"github.com/fsmgen/fsmgen/tests/integration/imported/walk"
)

// program is a Go module with one package for each machine. Each has a function Subject.
type program struct {
	t        *testing.T
	dir      string
	packages []string
}

func newProgram(t *testing.T) *program {
	p := &program{t: t, dir: t.TempDir()}
	require.NoError(t, os.CopyFS(filepath.Join(p.dir, "walk"), os.DirFS("walk")))
	libraries, err := exec.Command("go", "list", "-m", "github.com/looplab/fsm", "github.com/qmuntal/stateless").Output()
	require.NoError(t, err)
	sums, err := os.ReadFile("../go.sum")
	require.NoError(t, err)
	p.write("go.mod", "module walks\n\ngo 1.26.0\n\nrequire (\n"+string(libraries)+")\n")
	p.write("go.sum", string(sums))
	return p
}

func (p *program) write(name, content string) {
	path := filepath.Join(p.dir, name)
	require.NoError(p.t, os.MkdirAll(filepath.Dir(path), 0o777))
	require.NoError(p.t, os.WriteFile(path, []byte(content), 0o666))
}

// add adds a package with one file.
func (p *program) add(name, code string) {
	p.write(name+"/subject.go", code)
	p.packages = append(p.packages, name)
}

// addImported imports a file with one machine, and adds a package with the generated code. It returns the .fsm file.
func (p *program) addImported(name string, file importer.File) string {
	result := importer.New().Import(file, nil)
	if len(result.Machines) == 0 {
		p.t.Fatalf("%s", result.Reports[0].Findings.Text(file.Path, result.Reports[0].Text))
	}
	text := result.Machines[0].Text
	m := dsl.Compile(text, dsl.Options{}).Machine
	home := &goname.Package{Name: name}
	files, err := gen.Generate(gen.Job{Machine: m, Source: "m.fsm", Home: home, Tests: home})
	require.NoError(p.t, err)
	p.write(name+"/m.go", string(files[0].Content))
	p.add(name, p.subject(m, name, files[0].Content))
	return string(text)
}

const subjectText = `package %s

import (
	"context"
	"encoding/json"

	"walks/walk"
)

type hooks struct{ w *walk.World }

func Subject(w *walk.World) walk.Subject {
	m := %s(hooks{w})
	if err := m.Start(context.Background()); err != nil {
		panic(err)
	}
	return walk.Subject{State: func() string { return m.State().String() }, Fire: func(name string) error {
		text, _ := json.Marshal(map[string]string{"event": name})
		var event %s
		if err := json.Unmarshal(text, &event); err != nil {
			return err
		}
		return m.Fire(context.Background(), event)
	}}
}
`

// subject returns a file whose hooks ask the world what to do.
func (p *program) subject(m *machine.Machine, pkg string, generated []byte) string {
	names := goname.In(pkg, m.Name)
	code := fmt.Sprintf(subjectText, pkg, names.Fixed("New"), names.Fixed("Event"))
	tree, err := parser.ParseFile(token.NewFileSet(), "", generated, parser.SkipObjectResolution)
	require.NoError(p.t, err)
	signatures := map[string]string{}
	for node := range ast.Preorder(tree) {
		if spec, ok := node.(*ast.TypeSpec); ok && spec.Name.Name == names.Fixed("Hooks") {
			hooks, _ := spec.Type.(*ast.InterfaceType)
			for _, method := range hooks.Methods.List {
				signatures[method.Names[0].Name] = strings.TrimPrefix(types.ExprString(method.Type), "func")
			}
		}
	}
	for _, hook := range m.Hooks {
		name := names.Hook(hook)
		code += fmt.Sprintf("\nfunc (h hooks) %s%s { %s }\n", name, signatures[name], p.body(hook, names))
	}
	return code
}

func (p *program) body(hook *machine.Hook, names goname.Names) string {
	switch hook.Kind {
	case machine.ArcHook:
		return fmt.Sprintf("return h.w.Run(%q)", hook.Name)
	case machine.StateHook:
		return fmt.Sprintf("_ = h.w.Run(%q)", hook.Name)
	case machine.GuardHook:
		return fmt.Sprintf("return h.w.Holds(%q), nil", hook.Name)
	case machine.ChoiceHook:
		var outcomes []string
		for _, outcome := range hook.Outcomes {
			outcomes = append(outcomes, names.Outcome(hook, outcome))
		}
		return fmt.Sprintf("return []%s{%s}[h.w.Pick(%q, %d)], h.w.Run(%[3]q)", names.OutcomeType(hook), strings.Join(outcomes, ", "), hook.Name, len(outcomes))
	default:
		p.t.Fatalf("a walk cannot run the job or time-out of hook %s", hook.Name)
		return ""
	}
}

// run builds the program, and returns the steps of each walk.
func (p *program) run(walks []walk.Walk) (logs [][]walk.Step) {
	var imports, entries strings.Builder
	for _, name := range p.packages {
		fmt.Fprintf(&imports, "import \"walks/%s\"\n", name)
		fmt.Fprintf(&entries, "%q: %[1]s.Subject,\n", name)
	}
	p.write("main.go", "package main\nimport \"walks/walk\"\n"+imports.String()+
		"func main() {\nif err := walk.Main(map[string]func(*walk.World) walk.Subject{\n"+entries.String()+"}); err != nil { panic(err) }\n}\n")
	input, err := json.Marshal(walks)
	require.NoError(p.t, err)
	var complaints strings.Builder
	// The build takes most of the test's time, and less without optimization.
	command := exec.Command("go", "run", "-gcflags=walks/...=-N -l -dwarf=false", ".")
	command.Dir = p.dir
	command.Stdin = bytes.NewReader(input)
	command.Stderr = &complaints
	output, err := command.Output()
	require.NoError(p.t, err, complaints.String())
	require.NoError(p.t, json.Unmarshal(output, &logs))
	return logs
}
