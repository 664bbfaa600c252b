// Package docs draws the machines of the README, the tutorial and the statecharts page, and tests the manual's samples.
package docs

//go:generate go tool fsmdraw -o img/client.svg client.fsm
//go:generate go tool fsmdraw -o img/door.svg door.fsm
//go:generate go tool fsmdraw -o img/loan.svg loan.fsm
