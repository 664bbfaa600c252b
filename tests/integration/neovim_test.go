package integration

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fsmgen/fsmgen/tests/integration/internal/command"
)

func TestNeovimEditsAMachine(t *testing.T) {
	if exec.Command("nvim", "--clean", "--headless", "-c", "exe 'cquit ' . !has('nvim-0.11')").Run() != nil {
		t.Skip("this needs Neovim 0.11 or later on the PATH")
	}
	file := writeFile(t, "door.fsm", "machine Door {\ninitial Shut\n/* 😀 */ event Push,Pull\n/* 😀 */ state Shut {\nignore Push\n}\n}\n")
	env := []string{"PATH=" + filepath.Dir(build(t, "fsmgen")) + string(os.PathListSeparator) + os.Getenv("PATH"), "XDG_STATE_HOME=" + t.TempDir()}
	command.Run(t, ".", env, "nvim", "--clean", "--headless", "--cmd", "set runtimepath+=../../editors/neovim", file, "-c", "luafile testdata/edit.lua")
	saved, err := os.ReadFile(file)
	require.NoError(t, err)
	assert.Equal(t, "machine Door {\n\tinitial Shut\n\t/* 😀 */ event Shove, Pull\n\t/* 😀 */ state Shut {\n\t\tignore Shove\n\t\treject Pull\n\t}\n}\n", string(saved))
}
