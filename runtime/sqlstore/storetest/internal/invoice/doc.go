// Package invoice has the machine with which package storetest is tested.
package invoice

//go:generate go tool fsmgen gen --tests ../.. invoice.fsm
