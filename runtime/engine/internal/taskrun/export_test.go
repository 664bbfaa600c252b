package taskrun

// These show the tests what the hooks have noted, and set up races that are hard to reach.

func (t *Task) Live() int     { return t.live }
func (t *Task) Failures() int { return t.budget.failures }

// AddGrantedAttempt adds a second attempt that holds the commit grant.
func (t *Task) AddGrantedAttempt() {
	t.addAttempt(false, 0)
	t.grant = t.attempts[1]
}
