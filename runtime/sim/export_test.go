package sim

// WithShortCuts lets a proof use only some of its short cuts.
func WithShortCuts(splits, restores, sendsLate bool) Option {
	return func(c *config) { c.method = method{splits: splits, restores: restores, sendsLate: sendsLate} }
}
