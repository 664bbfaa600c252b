package attemptrun

// These show the tests what the hooks have noted, and set up what is hard to reach.

func (a *Attempt) HasSlot() bool         { return a.ticket.HasSlot() }
func (a *Attempt) JobIsCancelled() bool  { return a.job.handle.Context().Err() != nil }
func (a *Attempt) Complaints() int32     { return a.complaints }
func (a *Attempt) SetComplaints(n int32) { a.complaints = n }
func (a *Attempt) ExpectMessages()       { a.product = &product{} }

// PretendLaunched makes the group count n more attempts as running.
func (g *Group) PretendLaunched(n int) { g.launched = append(g.launched, make([]*Attempt, n)...) }
