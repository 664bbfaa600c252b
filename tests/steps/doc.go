// Package steps has plain generated machines whose tests hold the step rules, one test a rule.
package steps

//go:generate go tool fsmgen gen .
