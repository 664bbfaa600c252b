// Package tests checks the project as a whole.
package tests

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const module = "github.com/fsmgen/fsmgen/"

func TestImportsGoOneWay(t *testing.T) {
	readSources(t)
	compiler := []string{"dsl", "github.com/alecthomas/participle", "github.com/agnivade/levenshtein", "golang.org/x/text", "golang.org/x/mod"}
	generator := append([]string{"gen/", "github.com/dave/jennifer"}, compiler...)
	for packages, allowed := range map[string][]string{
		"dsl/...":                        compiler,
		"gen/...":                        append([]string{"runtime/sim/story/"}, generator...),
		"importer/...":                   append([]string{"importer/", "github.com/yuin/goldmark"}, compiler...),
		"cmd/fsmgen":                     append([]string{"cmd/", "importer/", "github.com/yuin/goldmark", "github.com/alecthomas/kong", "github.com/sourcegraph/jsonrpc2"}, generator...),
		"runtime/journal":                {"runtime/", "generated/", "go.etcd.io/bbolt", "golang.org/x/sys"},
		"runtime/sqlstore":               {"runtime/(sqlstore|contract)"},
		"runtime/sqlstore/storetest":     {"runtime/(sqlstore|sim|commit|contract|dispatch|internal/disk)"},
		"runtime/engine":                 {"runtime/", "generated/"},
		"runtime/engine/internal/worker": {"runtime/engine/internal/(worker|protocol|failure)", "runtime/(commit|contract|dispatch|edge|model|internal)"},
		"runtime/sim":                    {"runtime/(sim|commit|contract|dispatch|internal/disk)"},
		"runtime/sim/story":              {"runtime/sim/story/"},
		"runtime/vm":                     {"runtime/(vm|edge|model)"},
		"runtime/dispatch":               {"runtime/(dispatch|contract)"},
		"runtime/contract":               {"runtime/contract"},
		"generated/...":                  {"generated/", "runtime/model"},
	} {
		list, err := exec.Command("go", "list", "-deps", "-f", "{{if not .Standard}}{{.ImportPath}}{{end}}", module+packages).Output()
		require.NoError(t, err)
		require.NotEmpty(t, list)
		for path := range strings.FieldsSeq(string(list)) {
			assert.Regexp(t, "^("+strings.Join(allowed, "|")+")", strings.TrimPrefix(path, module)+"/", "imported by %s", packages)
		}
	}
}
