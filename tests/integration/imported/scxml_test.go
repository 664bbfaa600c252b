package imported

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fsmgen/fsmgen/importer"
	"github.com/fsmgen/fsmgen/tests/integration/imported/walk"
)

var scxmlFolder = flag.String("scxml", "testdata/scxml", "a folder of cases in the form of the SCXML Test Framework: NAME.scxml and NAME.json")

// script has the leaves that must be active at the start, and after each event.
type script struct {
	InitialConfiguration []string
	Events               []struct {
		Event             struct{ Name string }
		NextConfiguration []string
	}
}

func TestSCXMLCasesReachTheExpectedStates(t *testing.T) {
	t.Parallel()
	paths, err := filepath.Glob(filepath.Join(*scxmlFolder, "*.scxml"))
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	p := newProgram(t)
	scripts := make([]script, len(paths))
	walks := make([]walk.Walk, len(paths))
	texts := make([]string, len(paths))
	for i, path := range paths {
		content, err := os.ReadFile(path)
		require.NoError(t, err)
		expected, err := os.ReadFile(strings.TrimSuffix(path, ".scxml") + ".json")
		require.NoError(t, err)
		require.NoError(t, json.Unmarshal(expected, &scripts[i]), path)
		walks[i].Machine = fmt.Sprint("case", i)
		texts[i] = p.addImported(walks[i].Machine, importer.File{Path: path, Content: content})
		for _, step := range scripts[i].Events {
			walks[i].Events = append(walks[i].Events, step.Event.Name)
		}
	}
	for i, steps := range p.run(walks) {
		t.Run(filepath.Base(paths[i]), func(t *testing.T) {
			require.ElementsMatch(t, scripts[i].InitialConfiguration, strings.Split(steps[0].State, "+"), texts[i])
			for j, step := range scripts[i].Events {
				assert.ElementsMatch(t, step.NextConfiguration, strings.Split(steps[j+1].State, "+"), "after event %d, %s\n%s", j+1, step.Event.Name, texts[i])
			}
		})
	}
}
