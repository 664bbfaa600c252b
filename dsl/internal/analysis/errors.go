
// eventsNamedAlways finds an event that traces and logs could not tell from the step of an always rule.
func eventsNamedAlways(p *pass) {
	if !slices.ContainsFunc(p.m.Rules(), func(rule *machine.Rule) bool { return rule.Always }) {
		return
	}
	for _, e := range p.m.Events {
		if e.As == "always" {
			p.found.Add(diag.StoredNameClash, e.Span, "event %s has the stored name \"always\", which stands for the always rules in logs and traces", e.Name).
				Suggest("change it with `as`, and keep the old one with `was`")
		}
	}
}
