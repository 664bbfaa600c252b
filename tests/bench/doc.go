// Package bench measures generated machines against a hand-written switch and
// other libraries, the runtime against channels, errgroup, a shell pipeline and plain SQL, and the generator against its input. It is a module of its
// own so that those libraries stay out of the main one. See docs/performance.md.
package bench

//go:generate go tool fsmgen gen --strict ppp lease toggle phone relay till vending player camera invoice
//go:generate go run ./internal/mkrivals ppp/ppp.fsm github.com/fsmgen/fsmgen/tests/bench/ppp
//go:generate go run ./internal/mkrivals ../../machines/vertex.fsm github.com/fsmgen/fsmgen/generated/vertex
