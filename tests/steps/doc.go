// Package steps is a generated machine whose tests hold the step rules, one test a rule.
package steps

//go:generate go tool fsmgen gen .
