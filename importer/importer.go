// Package importer turns machines that were written for other tools into .fsm files. It does no I/O.
//
// Each format has a reader in a package of its own. All readers build the tree of package chart, and package lower
// writes that as a .fsm file. See docs/import.md for what each format means.
package importer

import (
	"cmp"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"github.com/fsmgen/fsmgen/dsl/diag"
	"github.com/fsmgen/fsmgen/importer/internal/chart"
	"github.com/fsmgen/fsmgen/importer/internal/diagram"
	"github.com/fsmgen/fsmgen/importer/internal/golibs"
	"github.com/fsmgen/fsmgen/importer/internal/lower"
	"github.com/fsmgen/fsmgen/importer/internal/scxml"
	"github.com/fsmgen/fsmgen/importer/internal/xstate"
)

// File is a file's path, whose extension tells its format, and its content.
type File struct {
	Path    string
	Content []byte
}

// Packages returns the Go files of the package with an import path, or nil if they are not at hand.
// The empty path stands for the other files in the package of the file that is imported.
type Packages func(importPath string) []File

// Result is what came of one file.
type Result struct {
	// Machines is empty if there is an error among the findings.
	Machines []Machine
	// Reports has one entry for each file that has findings. For Go, those can be other files of the program.
	Reports []Report
}

// Machine is an imported machine.
type Machine struct {
	// Name is the declared name, and FileName a name for the file, such as "tcp_link.fsm".
	Name, FileName string
	// Text is the formatted .fsm file, which has no errors.
	Text []byte
	// Undecided counts the (state, event) pairs that the source has no rule for, and that an `otherwise` now decides.
	Undecided int
	// CheckWarnings counts the compiler's warnings about Text.
	CheckWarnings int
}

// Report has the findings about one file, and the decoded text that their positions refer to.
type Report struct {
	Path, Text string
	Findings   diag.List
}

// maxMachines bounds the machines of one file.
const maxMachines = 1000

// reader finds the machines in a source. It finds at least one, or else returns a *chart.Finding.
type reader func(source *chart.Source, packages Packages) ([]*chart.Machine, error)

var readers = map[string]reader{
	".go":    readGo,
	".scxml": alone(scxml.Read), ".xml": alone(scxml.Read),
	".json": alone(xstate.Read),
	".mmd":  alone(diagram.ReadMermaid), ".mermaid": alone(diagram.ReadMermaid),
	".md": alone(diagram.ReadMarkdown), ".markdown": alone(diagram.ReadMarkdown), ".mdx": alone(diagram.ReadMarkdown),
	".rst":  alone(diagram.ReadRST),
	".puml": alone(diagram.ReadPlantUML), ".plantuml": alone(diagram.ReadPlantUML), ".pu": alone(diagram.ReadPlantUML),
}

// alone adapts the reader of a format whose files need no others.
func alone(read func(*chart.Source) ([]*chart.Machine, error)) reader {
	return func(source *chart.Source, _ Packages) ([]*chart.Machine, error) { return read(source) }
}

func readGo(source *chart.Source, packages Packages) ([]*chart.Machine, error) {
	return golibs.Read(source, func(importPath string) (sources []*chart.Source) {
		if packages == nil {
			return nil
		}
		for _, file := range packages(importPath) {
			// A file that is not text cannot be part of the program.
			if other, found := decode(file); found == nil {
				sources = append(sources, other)
			}
		}
		return sources
	})
}

// Importer imports files. It gives all their machines different names, so that they can share a folder and a package.
type Importer struct {
	names *lower.MachineNames
	// isImported has the fingerprints of the machines so far.
	isImported map[string]bool
}

// New returns an Importer that has given out no names.
func New() *Importer { return &Importer{lower.NewMachineNames(), map[string]bool{}} }

// Import reads every machine in a file, apart from those that an earlier file has led to. packages may be nil.
func (im *Importer) Import(file File, packages Packages) Result {
	read := readers[strings.ToLower(filepath.Ext(file.Path))]
	if read == nil {
		var found diag.List
		found.Add(diag.NoMachine, diag.FileStart, "the file's extension does not tell its format").
			Suggest("give it one of the extensions .go, .scxml, .mmd, .md, .rst and .puml; for XState, save JSON.stringify(machine.config) as .json")
		return Result{Reports: []Report{{Path: file.Path, Findings: found}}}
	}
	source, found := decode(file)
	if found != nil {
		return Result{Reports: []Report{{Path: file.Path, Text: source.Text, Findings: found}}}
	}
	charts, err := read(source, packages)
	if err != nil {
		return failure(source, err)
	}
	if len(charts) > maxMachines {
		return failure(source, chart.Errorf(diag.Limit, charts[maxMachines].Root.At, "too many machines: the limit is 1,000 in one file"))
	}
	var result Result
	var warnings []*chart.Finding
	for _, c := range charts {
		if c.Fingerprint != "" && im.isImported[c.Fingerprint] {
			continue
		}
		im.isImported[c.Fingerprint] = true
		name, stem := im.names.Claim(c)
		lowered, err := lower.Machine(c, name)
		if err != nil {
			return failure(source, err)
		}
		result.Machines = append(result.Machines, Machine{name, stem + ".fsm", lowered.Text, lowered.Undecided, lowered.CheckWarnings})
		warnings = append(warnings, lowered.Warnings...)
	}
	result.Reports = reports(warnings)
	return result
}

func failure(source *chart.Source, err error) Result {
	finding, ok := errors.AsType[*chart.Finding](err)
	if !ok {
		finding = chart.Errorf(diag.Syntax, source.At(0), "%v", err)
	}
	return Result{Reports: reports([]*chart.Finding{finding})}
}

// reports groups findings by their files, in the order of their positions. It lists each finding once.
func reports(findings []*chart.Finding) (list []Report) {
	slices.SortStableFunc(findings, func(a, b *chart.Finding) int {
		return cmp.Or(cmp.Compare(a.At.Source.Path, b.At.Source.Path), cmp.Compare(a.At.Offset, b.At.Offset))
	})
	isListed := map[chart.Finding]bool{}
	for _, f := range findings {
		if isListed[*f] {
			continue
		}
		isListed[*f] = true
		source := f.At.Source
		if len(list) == 0 || list[len(list)-1].Path != source.Path {
			list = append(list, Report{Path: source.Path, Text: source.Text})
		}
		list[len(list)-1].Findings.Add(f.Code, f.At.Span(), "%s", f.Message)
	}
	return list
}
