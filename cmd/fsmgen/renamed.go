package main

import (
	"path/filepath"

	"github.com/fsmgen/fsmgen/cmd/internal/cli"
	"github.com/fsmgen/fsmgen/gen"
)

// supersede finds what was generated for each machine before its .fsm file was renamed, and adds those files to replaced.
func (f placeFlags) supersede(sources []*cli.Source, replaced map[string]string) map[*cli.Source][]string {
	superseded := map[*cli.Source][]string{}
	orphans := map[string][]string{}
	for _, source := range sources {
		home, tests := f.dirs(source)
		stems, listed := orphans[tests]
		if !listed {
			stems = orphanedStems(tests)
			orphans[tests] = stems
		}
		for _, stem := range stems {
			isRewritten := replaced[cli.RealPath(filepath.Join(home, stem+gen.MachineSuffix))] != "" ||
				replaced[cli.RealPath(filepath.Join(tests, stem+gen.DriverSuffix))] != ""
			if isRewritten || generatedMachine(home, stem) != source.Machine.Name || !isOrphan(findDriver(home, tests, stem)) {
				continue
			}
			for _, path := range onlyGenerated(generatedFiles(home, tests, stem)) {
				superseded[source] = append(superseded[source], path)
				replaced[cli.RealPath(path)] = source.Path
			}
		}
	}
	return superseded
}
