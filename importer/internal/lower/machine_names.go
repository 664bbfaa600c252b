package lower

import (
	"strings"

	"github.com/fsmgen/fsmgen/dsl/goname"
	"github.com/fsmgen/fsmgen/importer/internal/chart"
)

// MachineNames gives machines names that differ both in Go and as names of files.
type MachineNames struct {
	scope   *scope
	hasStem map[string]bool
}

// NewMachineNames returns a MachineNames in which no name is taken.
func NewMachineNames() *MachineNames {
	hasStem := map[string]bool{}
	return &MachineNames{newScope("Machine", false, func(name string) bool { return hasStem[stemOf(name)] }), hasStem}
}

// Claim returns a machine's declared name, and the name of its file without the extension.
func (n *MachineNames) Claim(m *chart.Machine) (name, stem string) {
	name = n.scope.claim(n.scope.spell(m.Root.Label))
	stem = stemOf(name)
	n.hasStem[stem] = true
	return name, stem
}

// stemOf spells a name in snake case: TCPLink becomes tcp_link.
func stemOf(name string) string {
	return strings.ToLower(strings.Join(chart.Words(goname.Camel(name)), "_"))
}
