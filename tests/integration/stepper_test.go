package integration

import (
	_ "embed"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fsmgen/fsmgen/tests/integration/internal/command"
	"github.com/fsmgen/fsmgen/tests/random/world"
)

var stepperMachines = flag.Int("stepper-machines", 30, "how many random machines to take through the page's stepper")

//go:embed testdata/follow.js
var followScript string

func TestStepperAgreesWithGeneratedGo(t *testing.T) {
	file := filepath.Join(t.TempDir(), "walks.json")
	command.Run(t, "../..", nil, "go", "test", "-count", "1", "-run", "CalmWalks", "./tests/random", "-calm-walks", file, "-machines", strconv.Itoa(*stepperMachines))
	content, err := os.ReadFile(file)
	require.NoError(t, err)
	var machines []struct {
		Source   string
		Outcomes json.RawMessage
		Walks    [][]world.CalmMove
	}
	require.NoError(t, json.Unmarshal(content, &machines))
	require.Greater(t, len(machines), *stepperMachines/2)

	fsmdraw := build(t, "fsmdraw")
	number, moves := 0, 0
	// A browser has a time limit, so each takes only some of the machines.
	for chunk := range slices.Chunk(machines, 30) {
		browser := startBrowser(t)
		for _, m := range chunk {
			number++
			t.Run(fmt.Sprint(number), func(t *testing.T) {
				out := filepath.Join(t.TempDir(), "page.html")
				command.Run(t, ".", nil, fsmdraw, "-o", out, writeFile(t, "m.fsm", m.Source))
				p := openTab(browser, t, out)
				for _, want := range m.Walks {
					input, err := json.Marshal(want)
					require.NoError(t, err)
					got := evaluate[[]world.CalmMove](p, "(%s)(%s, %s)", followScript, input, m.Outcomes)
					for j := range want {
						if !assert.Equal(t, want[j], got[j], "move %d of %s\n%s", j, evaluate[string](p, "location.hash"), m.Source) {
							return
						}
					}
					moves += len(want)
				}
			})
		}
	}
	t.Logf("%d machines, %d moves", len(machines), moves)
}
