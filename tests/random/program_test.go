package random

import (
	"bytes"
	"encoding/json"
	"fmt"
	"go/format"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fsmgen/fsmgen/gen"
	"github.com/fsmgen/fsmgen/tests/random/world"
)

// program is a Go module that holds generated machines, and takes the walks that it reads from its input.
type program struct {
	t   *testing.T
	dir string
	// numbers lists the machines.
	numbers []int
}

func newProgram(t *testing.T) *program {
	p := &program{t: t, dir: t.TempDir()}
	require.NoError(t, os.CopyFS(filepath.Join(p.dir, "world"), os.DirFS("world")))
	p.write("go.mod", []byte("module random\n\ngo 1.22\n"))
	return p
}

func (p *program) write(name string, content []byte) {
	path := filepath.Join(p.dir, name)
	require.NoError(p.t, os.MkdirAll(filepath.Dir(path), 0o777))
	require.NoError(p.t, os.WriteFile(path, content, 0o666))
}

// add generates a machine and its harness.
func (p *program) add(number int, s *spec, j gen.Job) {
	files, err := gen.Generate(j)
	require.NoError(p.t, err)
	code := files[0].Content
	formatted, err := format.Source(code)
	require.NoError(p.t, err)
	assert.True(p.t, bytes.Equal(formatted, code), "machine %d is not as gofmt leaves it", number)
	p.write(fmt.Sprintf("m%d/m.go", number), code)
	code, err = harness(s, j.Home.Name)
	require.NoError(p.t, err)
	p.write(fmt.Sprintf("m%d/harness.go", number), code)
	p.numbers = append(p.numbers, number)
}

const mainText = `package main

import (
	"encoding/json"
	"os"

	"random/world"
%s)

var harnesses = map[int]func(*world.World) world.Subject{
%s}

func main() {
	var walks []world.Walk
	if err := json.NewDecoder(os.Stdin).Decode(&walks); err != nil {
		panic(err)
	}
	var logs [][]string
	for _, walk := range walks {
		w := world.New(walk)
		logs = append(logs, w.Run(harnesses[walk.Machine](w)))
	}
	if err := json.NewEncoder(os.Stdout).Encode(logs); err != nil {
		panic(err)
	}
}
`

// run vets and builds the program, and returns the logs of the walks.
func (p *program) run(walks []world.Walk) (logs [][]string) {
	imports := join(p.numbers, "", func(n int) string { return fmt.Sprintf("\tm%d \"random/m%[1]d\"\n", n) })
	entries := join(p.numbers, "", func(n int) string { return fmt.Sprintf("\t%d: m%[1]d.Harness,\n", n) })
	p.write("main.go", fmt.Appendf(nil, mainText, imports, entries))
	input, err := json.Marshal(walks)
	require.NoError(p.t, err)
	// The build takes most of the test's time, and less without optimization.
	const quickly = "-gcflags=random/...=-N -l -dwarf=false"
	output := p.goCommand(input, "run", quickly, ".")
	require.NoError(p.t, json.Unmarshal(output, &logs))
	p.goCommand(nil, "vet", quickly, "./...")
	return logs
}

func (p *program) goCommand(input []byte, args ...string) []byte {
	var complaints strings.Builder
	command := exec.Command("go", args...)
	command.Dir = p.dir
	// The compiler and vet are short-lived, and would spend much of their time collecting garbage.
	command.Env = append(os.Environ(), "GOGC=800")
	command.Stdin = bytes.NewReader(input)
	command.Stderr = &complaints
	output, err := command.Output()
	require.NoError(p.t, err, complaints.String())
	return output
}
