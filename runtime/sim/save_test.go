package sim_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fsmgen/fsmgen/runtime/sim"
	"github.com/fsmgen/fsmgen/runtime/sim/story"
)

// namedTest has a name, as a *testing.T does.
type namedTest struct {
	fatalities
	name string
}

func (t *namedTest) Name() string { return t.name }

func (t *namedTest) lastLine() string {
	return t.fatalities[0][strings.LastIndex(t.fatalities[0], "\n")+1:]
}

func TestRunAndProveSaveAFailure(t *testing.T) {
	t.Chdir(t.TempDir())
	t.Setenv("FSMGEN_SIM_FAILURES", "new")
	ran, proved := &namedTest{name: "TestRun/late"}, &namedTest{name: "TestProve"}
	sim.Run(ran, latePayment)
	sim.Prove(proved, latePayment)
	for stem, test := range map[string]*namedTest{"TestRun.late": ran, "TestProve": proved} {
		path, err := filepath.Abs(filepath.Join("new", stem))
		require.NoError(t, err)
		unquoted := strings.NewReplacer(`"`, "", "'", "").Replace(test.lastLine())
		assert.Equal(t, "draw it with fsmdraw -o "+path+".html "+path+".json", unquoted)
		content, err := os.ReadFile(path + ".json")
		require.NoError(t, err)
		s, err := story.Parse(content)
		require.NoError(t, err)
		assert.Equal(t, test.name, s.Test)
		assert.Contains(t, test.fatalities[0], "replay it with "+s.Setting()+"\n")
	}
}

func TestAwkwardTestNamesGetFilesOfTheirOwn(t *testing.T) {
	folder := filepath.Join(t.TempDir(), "two words")
	t.Setenv("FSMGEN_SIM_FAILURES", folder)
	long := strings.Repeat("طويل", 100)
	names := []string{"", "Test/a<b", "Test/a>b", "Test/../up", "Test/" + long + "1", "Test/" + long + "2"}
	for _, name := range names {
		test := &namedTest{name: name}
		sim.Prove(test, latePayment)
		assert.Regexp(t, `^draw it with .*\.json['"]$`, test.lastLine())
	}
	t.Chdir(t.TempDir())
	sim.Prove(&namedTest{name: names[1]}, latePayment)
	files, err := os.ReadDir(folder)
	require.NoError(t, err)
	assert.Len(t, files, len(names)+1, "a test of another package has its own file too")
}

func TestFailureIsReportedEvenIfItCannotBeSaved(t *testing.T) {
	t.Setenv("FSMGEN_SIM_FAILURES", "save_test.go")
	test := &namedTest{name: "Test"}
	sim.Prove(test, latePayment)
	assert.Contains(t, test.fatalities[0], "broke an invariant")
	assert.Contains(t, test.lastLine(), "it could not be saved in FSMGEN_SIM_FAILURES: ")
}
