package resolve

import (
	"fmt"
	"strings"

	"github.com/fsmgen/fsmgen/dsl/diag"
	"github.com/fsmgen/fsmgen/dsl/internal/limit"
	"github.com/fsmgen/fsmgen/dsl/machine"
)

// checkRegions applies the limits and the naming rule that only a machine with regions has.
func checkRegions(m *machine.Machine, report *reporter) {
	regions := 0
	for _, s := range m.States {
		if s.IsRegion() {
			regions++
		}
		if regions > limit.Regions {
			report.exceed(s.Span, "too many regions: the limit is 256 regions", "split it into smaller machines")
			return
		}
	}
	if bits := m.Root.StateBits(); bits > limit.StateBits {
		message := fmt.Sprintf("the regions that are active together need %d bits to tell their states apart; the limit is %d bits", bits, limit.StateBits)
		report.exceed(m.Span, message, "split it into smaller machines; a region of 8 states needs 3 bits, one of 16 needs 4, and the machine itself at least 1")
		return
	}
	for _, leaf := range m.Leaves {
		for _, name := range leaf.All() {
			if strings.Contains(name, "+") {
				report.Add(diag.InvalidName, leaf.Span, "the stored name %q has a +, which joins the names of the leaves in a machine with regions", name).
					Suggest("change it with `as`")
			}
		}
	}
}
