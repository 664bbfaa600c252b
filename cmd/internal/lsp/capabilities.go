package lsp

import (
	"encoding/json"
	"slices"

	"github.com/fsmgen/fsmgen/dsl/assist"
)

// clientCapabilities has those of the client's textDocument capabilities that govern what the server sends.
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

// readCapabilities takes the parameters of initialize, which may be nil.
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

// initializeResult offers the client what it can use.
func (c *clientCapabilities) initializeResult() map[string]any {
	offered := map[string]any{
		"positionEncoding": "utf-16",
		// Edits come as changes to ranges, so that a key press does not send the whole file.
		"textDocumentSync":           map[string]any{"openClose": true, "change": syncIncremental},
		"completionProvider":         struct{}{},
		"hoverProvider":              true,
		"definitionProvider":         true,
		"referencesProvider":         true,
		"renameProvider":             true,
		"documentSymbolProvider":     true,
		"documentFormattingProvider": true,
		"codeActionProvider":         false,
	}
	if c.Rename.Prepare {
		offered["renameProvider"] = map[string]any{"prepareProvider": true}
	}
	if c.CodeAction.Literals != nil {
		offered["codeActionProvider"] = map[string]any{"codeActionKinds": []string{"quickfix"}}
	}
	return map[string]any{"serverInfo": map[string]any{"name": "fsmgen"}, "capabilities": offered}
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

// icon is a CompletionItemKind or SymbolKind, with a stand-in from the first 18, which every client knows.
type icon struct{ best, basic int }

func (s kindSet) choose(i icon) int {
	if slices.Contains(s.Values, i.best) {
		return i.best
	}
	return i.basic
}

var completionIcons = map[assist.Kind]icon{
	assist.Keyword:   {14, 14}, // Keyword
	assist.Machine:   {7, 7},   // Class
	assist.State:     {22, 7},  // Struct, Class
	assist.Event:     {23, 5},  // Event, Field
	assist.Group:     {13, 13}, // Enum
	assist.Hook:      {2, 2},   // Method
	assist.Outcome:   {20, 12}, // EnumMember, Value
	assist.Parameter: {6, 6},   // Variable
}

var symbolIcons = map[assist.Kind]icon{
	assist.Machine: {5, 5},   // Class
	assist.State:   {23, 5},  // Struct, Class
	assist.Event:   {24, 8},  // Event, Field
	assist.Group:   {10, 10}, // Enum
}
