// Package docs draws the machines of the README and the tutorial, and tests the manual's samples.
package docs

//go:generate go tool fsmdraw -o img/door.svg door.fsm
//go:generate go tool fsmdraw -o img/loan.svg loan.fsm
