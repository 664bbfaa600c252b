// Package lsp is fsmgen's language server. It speaks the Language Server Protocol, and leaves every question
// about a .fsm file to package dsl/assist.
//
// One goroutine reads messages (stream.go) and handles them in order (server.go). A notification about a document
// only updates its text (sync.go). Compiling is put off until the diagnostics are published or a request needs the
// result, so fast typing does not build up a queue of work. A second goroutine publishes diagnostics when it can,
// and any that are pending are also published before a request is answered.
//
// requests.go answers the requests about a document. The protocol counts lines from 0 and columns in UTF-16 code
// units, and document.go converts between those and the positions that dsl uses. capabilities.go adapts answers to
// what the editor supports, and protocol.go declares the messages.
package lsp
