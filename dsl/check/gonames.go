package check

import (
	"github.com/fsmgen/fsmgen/dsl/diag"
	"github.com/fsmgen/fsmgen/dsl/goname"
)

// checkGoNames finds declarations that would give one Go name, in the machine's
// own package or in any other.
func (c *checker) checkGoNames() {
	blamed := map[diag.Span]bool{}
	own := goname.In(c.m.Name, c.m.Name)
	var methods []goname.Claim
	for _, h := range c.m.Hooks {
		methods = append(methods, goname.Claim{Name: own.Hook(h), Source: "hook " + h.Name, Decl: h.Decl})
	}
	for _, claims := range [][]goname.Claim{methods, own.Claims(c.m), goname.In("", c.m.Name).Claims(c.m)} {
		taken := make(map[string]goname.Claim, len(claims))
		for _, claim := range claims {
			first, clash := taken[claim.Name]
			if !clash {
				taken[claim.Name] = claim
			} else if first.Source != claim.Source && !blamed[claim.Decl.Span] && !blamed[claim.Owner] && goname.Camel(claim.Decl.Name) != "" {
				blamed[claim.Decl.Span] = true
				c.reportClash(first, claim)
			}
		}
	}
}

func (c *checker) reportClash(first, second goname.Claim) {
	if first.Source == "" {
		c.found.Add(diag.GoNameClash, second.Decl.Span, "%s gives the Go name %s, which every generated machine already has", second.Source, second.Name).
			Suggest("rename it")
		return
	}
	if first.Decl.Span.Start.Offset > second.Decl.Span.Start.Offset {
		first, second = second, first
	}
	c.found.Add(diag.GoNameClash, second.Decl.Span, "%s and %s (line %d) both give the Go name %s",
		second.Source, first.Source, first.Decl.Span.Start.Line, second.Name).
		See(first.Decl.Span, "the other").Suggest("rename one; a state or event can keep its stored name with `as`")
}
