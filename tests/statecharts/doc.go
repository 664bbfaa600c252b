// Package statecharts has generated machines whose tests hold the rules of docs/statecharts.md, one test a rule.
// Statecharts uses every feature but regions, and Duo and Panel have regions.
package statecharts

//go:generate go tool fsmgen gen .
