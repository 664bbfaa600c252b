// Package docs draws the README's machine, and tests the manual's samples.
package docs

//go:generate go tool fsmdraw -o img/door.svg door.fsm
