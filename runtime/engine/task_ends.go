package engine

// ends finds a task's edges by name, however many it has.
type ends struct {
	// sources has indexes of Spec.Sources by vertex and by group, and targets of Spec.Targets.
	sources map[string][]int
	targets map[string]int
	// opened has a place for each target.
	opened []*Writer
}

// findEnds needs t.mu.
func (t *Task) findEnds() *ends {
	if t.ends != nil {
		return t.ends
	}
	e := &ends{map[string][]int{}, map[string]int{}, make([]*Writer, len(t.spec.Targets))}
	for i, source := range t.spec.Sources {
		if source.NoRecords {
			continue
		}
		e.sources[source.Vertex] = []int{i}
		if source.Via != source.Vertex {
			e.sources[source.Via] = append(e.sources[source.Via], i)
		}
	}
	for i, target := range t.spec.Targets {
		e.targets[target.Vertex] = i
	}
	t.ends = e
	return e
}

func (e *ends) writers() (writers []*Writer) {
	for i := 0; e != nil && i < len(e.opened); i++ {
		if e.opened[i] != nil {
			writers = append(writers, e.opened[i])
		}
	}
	return writers
}
