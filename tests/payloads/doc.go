// Package payloads tests events as JSON and in logs, on a machine with payloads of many types.
package payloads

//go:generate go tool fsmgen gen .
