package contract_test

import (
	"fmt"
	"os/exec"
	"reflect"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fsmgen/fsmgen/runtime/contract"
	fsm "github.com/fsmgen/fsmgen/runtime/internal/testfsm"
)

// The runtime finds these by type assertion, so nothing else would notice a mismatch at compile time.
var (
	_ contract.StepError   = (*fsm.LampStepError)(nil)
	_ contract.RaisedError = (*fsm.LampRaisedError)(nil)

	_ contract.VisitTracker                 = (*fsm.LampMachine)(nil)
	_ contract.StartReporter                = (*fsm.LinkMachine)(nil)
	_ contract.Statechart                   = (*fsm.LinkMachine)(nil)
	_ contract.Deferrer[fsm.LinkEvent]      = (*fsm.LinkMachine)(nil)
	_ contract.JobRunner[fsm.LinkEvent]     = (*fsm.LinkMachine)(nil)
	_ contract.Rememberer                   = (*fsm.LinkMachine)(nil)
	_ contract.InitialStater[fsm.LampState] = fsm.LampState(0)
	_ contract.ArcRejection                 = (*fsm.DeskStepError)(nil)
)

func TestOutdatedOutputFailsToCompileAndNamesTheCure(t *testing.T) {
	out, err := exec.Command("go", "build", "./testdata/outdated").CombinedOutput()
	require.Error(t, err)
	messages := strings.Split(strings.TrimSpace(string(out)), "\n")[1:]
	const uses = 6
	assert.Len(t, messages, uses, string(out))
	for _, message := range messages {
		assert.Contains(t, message, "missing method AbsentAfterUpgradingFsmgenRunGoGenerate")
	}
}

// The compiler names only the first missing method, in the order that reflect also uses.
func TestVersionMethodSortsFirst(t *testing.T) {
	version := reflect.TypeFor[contract.Current]().Method(0).Name
	assert.Equal(t, version, reflect.TypeFor[contract.Dispatchable[int]]().Method(0).Name)
	assert.Equal(t, version, reflect.TypeFor[contract.Storable[int, int]]().Method(0).Name)
}

func ExampleInspector() {
	var machine contract.Inspector = fsm.NewLampMachine(nil)
	fmt.Println(machine.Status())
	// Output: Lamp Bright false
}
