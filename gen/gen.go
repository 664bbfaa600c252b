package gen

import (
	"cmp"
	"errors"
	"path"
	"strings"

	"github.com/fsmgen/fsmgen/dsl/goname"
	"github.com/fsmgen/fsmgen/dsl/machine"
	"github.com/fsmgen/fsmgen/gen/diagram"
	"github.com/fsmgen/fsmgen/gen/gocode"
)

// Job is one machine and the packages that its files are for.
type Job struct {
	Machine *machine.Machine
	// Content is the .fsm file as it is on disk.
	Content []byte
	// Source is the .fsm file's slash path from the folder of Home.
	Source string
	// SourceFromTests is its slash path from the folder of Tests. The default is Source.
	SourceFromTests string
	// Home is the package for the machine. Tests is the package for the test driver and
	// the user's hooks, and may be the same.
	Home, Tests *goname.Package
	// Stored makes Scaffold write a test table whose hooks run in a database's transaction.
	Stored bool
}

// File is one piece of output.
type File struct {
	Name string
	// InTests is set when the file belongs in the folder of Job.Tests.
	InTests bool
	Content []byte
}

// An output file's name is the [Stem] of the .fsm file followed by one of these.
const (
	MachineSuffix = "_fsm.go"
	DriverSuffix  = "_fsm_test.go"
	DiagramSuffix = ".dot"
	HooksSuffix   = "_hooks.go"
	casesSuffix   = "_hooks_test.go"
)

// Stem returns NAME for the slash path of NAME.fsm.
func Stem(source string) string { return strings.TrimSuffix(path.Base(source), path.Ext(source)) }

// Generate returns the machine's Go, its test driver and its diagram.
func Generate(job Job) ([]File, error) {
	stem := Stem(job.Source)
	picture, err := diagram.New(job.Machine, diagram.View{})
	if err != nil {
		return nil, err
	}
	code, codeErr := gocode.Machine(job.Machine, job.Home, job.Source)
	driver, driverErr := gocode.Driver(job.Machine, job.Home, job.Tests, cmp.Or(job.SourceFromTests, job.Source), job.Content)
	return []File{
		{Name: stem + MachineSuffix, Content: code},
		{Name: stem + DriverSuffix, Content: driver, InTests: true},
		{Name: stem + DiagramSuffix, Content: picture.DOT(path.Base(job.Source))},
	}, errors.Join(codeErr, driverErr)
}

// Scaffold returns the user's starting files: hook stubs on the type handler, then a test table.
func Scaffold(job Job, handler string) ([]File, error) {
	hooks, hooksErr := gocode.HookStubs(job.Machine, job.Home, job.Tests, handler)
	printCases := gocode.Cases
	if job.Stored {
		printCases = gocode.StoredCases
	}
	cases, casesErr := printCases(job.Machine, job.Home, job.Tests, handler)
	return []File{
		{Name: Stem(job.Source) + HooksSuffix, Content: hooks, InTests: true},
		{Name: Stem(job.Source) + casesSuffix, Content: cases, InTests: true},
	}, errors.Join(hooksErr, casesErr)
}
