//go:build !peers

package bench

// Other libraries join only with -tags peers, so that CI never fetches them.
func (peerSetup[E]) all() []contestant { return nil }

func vendingPeers(*vendingHooks) []contestant { return nil }

func playerPeers(*playerHooks) []contestant { return nil }
