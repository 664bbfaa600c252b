// Package shift holds the one machine of the engine that Tez does not have.
package shift

//go:generate go tool fsmgen gen --strict --tests ../.. shift.fsm
