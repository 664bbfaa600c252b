package dispatch

// roll lists the attached machines, oldest first, without an allocation for each.
type roll struct{ first, last *member }

func (l *roll) add(m *member) {
	if m.before, l.last = l.last, m; m.before == nil {
		l.first = m
	} else {
		m.before.after = m
	}
}

func (l *roll) remove(m *member) {
	if m.before == nil {
		l.first = m.after
	} else {
		m.before.after = m.after
	}
	if m.after == nil {
		l.last = m.before
	} else {
		m.after.before = m.before
	}
	m.before, m.after = nil, nil
}
