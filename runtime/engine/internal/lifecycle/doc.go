// Package lifecycle holds the machines that the engine needs besides the four of Apache Tez.
// The hooks of Supervisor are in package supervisor. The other two only hold a state.
package lifecycle

//go:generate go tool fsmgen gen --strict --tests ../supervisor supervisor.fsm
//go:generate go tool fsmgen gen --strict container.fsm publication.fsm
