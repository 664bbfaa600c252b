package lsp

import (
	"encoding/json"
	"slices"

	"github.com/fsmgen/fsmgen/dsl/assist"
)

// clientCapabilities holds the client's textDocument capabilities that affect what the server sends.
type clientCapabilities struct {
	Completion struct {
		Kinds kindSet `json:"completionItemKind"`
	} `json:"completion"`
	Hover struct {
		// Formats are in the order that the client prefers.
		Formats []string `json:"contentFormat"`
	} `json:"hover"`
	Symbols struct {
		Kinds        kindSet `json:"symbolKind"`
		Hierarchical bool    `json:"hierarchicalDocumentSymbolSupport"`
	} `json:"documentSymbol"`
	CodeAction struct {
		Literals *struct{} `json:"codeActionLiteralSupport"`
	} `json:"codeAction"`
	Rename struct {
		Prepare bool `json:"prepareSupport"`
	} `json:"rename"`
	Diagnostics struct {
		Related bool `json:"relatedInformation"`
	} `json:"publishDiagnostics"`
}

// readCapabilities extracts the client's capabilities from the parameters of initialize, which may be nil.
func readCapabilities(params *json.RawMessage) clientCapabilities {
	var p struct {
		Capabilities struct {
			TextDocument clientCapabilities `json:"textDocument"`
		} `json:"capabilities"`
	}
	if params != nil {
		_ = json.Unmarshal(*params, &p) // A capability of the wrong type counts as not declared, and the others are still read.
	}
	return p.Capabilities.TextDocument
}

// initializeResult returns the response to initialize, which offers only what this client can use.
func (c *clientCapabilities) initializeResult() initializeResult {
	var result initializeResult
	result.ServerInfo.Name = "fsmgen"
	offered := &result.Capabilities
	offered.PositionEncoding = "utf-16"
	offered.Sync.OpenClose = true
	offered.Sync.Change = syncIncremental // A key press then sends only its own change, and not the whole file.
	offered.Hover = true
	offered.Definition = true
	offered.References = true
	offered.Symbols = true
	offered.Formatting = true
	offered.Rename = json.RawMessage(`true`)
	if c.Rename.Prepare {
		offered.Rename = json.RawMessage(`{"prepareProvider":true}`)
	}
	offered.CodeAction = json.RawMessage(`false`)
	if c.CodeAction.Literals != nil {
		offered.CodeAction = json.RawMessage(`{"codeActionKinds":["quickfix"]}`)
	}
	return result
}

func (c *clientCapabilities) prefersMarkdown() bool {
	for _, format := range c.Hover.Formats {
		if format == markdown || format == plainText {
			return format == markdown
		}
	}
	return false
}

// kindSet lists the values of CompletionItemKind or SymbolKind that a client knows.
type kindSet struct {
	Values []int `json:"valueSet"`
}

// kindChoice is the best CompletionItemKind or SymbolKind for something, and a fallback from the first 18, which
// every client knows.
type kindChoice struct{ best, basic int }

// choose returns the best kind if the client knows it, and otherwise the fallback.
func (s kindSet) choose(i kindChoice) int {
	if slices.Contains(s.Values, i.best) {
		return i.best
	}
	return i.basic
}

var completionKinds = map[assist.Kind]kindChoice{
	assist.Keyword:   {14, 14}, // Keyword
	assist.Machine:   {7, 7},   // Class
	assist.State:     {22, 7},  // Struct, Class
	assist.Event:     {23, 5},  // Event, Field
	assist.Group:     {13, 13}, // Enum
	assist.Hook:      {2, 2},   // Method
	assist.Outcome:   {20, 12}, // EnumMember, Value
	assist.Parameter: {6, 6},   // Variable
}

var symbolKinds = map[assist.Kind]kindChoice{
	assist.Machine: {5, 5},   // Class
	assist.State:   {23, 5},  // Struct, Class
	assist.Event:   {24, 8},  // Event, Field
	assist.Group:   {10, 10}, // Enum
}
