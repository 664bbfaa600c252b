package machine

// Named is anything with a declaration.
type Named interface{ declared() Decl }

func (d Decl) declared() Decl { return d }

// Names returns the declared names of states, events, hooks or outcomes.
func Names[T Named](list []T) []string {
	names := make([]string, len(list))
	for i, item := range list {
		names[i] = item.declared().Name
	}
	return names
}
