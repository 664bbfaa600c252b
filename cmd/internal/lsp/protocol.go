package lsp

import "encoding/json"

// These are the parts of the protocol's messages, version 3.17, that the server uses.

type position struct {
	Line int `json:"line"`
	// Character counts UTF-16 code units.
	Character int `json:"character"`
}

type textRange struct {
	Start position `json:"start"`
	End   position `json:"end"`
}

type location struct {
	URI   string    `json:"uri"`
	Range textRange `json:"range"`
}

type initializeResult struct {
	ServerInfo struct {
		Name string `json:"name"`
	} `json:"serverInfo"`
	Capabilities serverCapabilities `json:"capabilities"`
}

type serverCapabilities struct {
	PositionEncoding string `json:"positionEncoding"`
	Sync             struct {
		OpenClose bool `json:"openClose"`
		Change    int  `json:"change"`
	} `json:"textDocumentSync"`
	Completion struct{} `json:"completionProvider"`
	Hover      bool     `json:"hoverProvider"`
	Definition bool     `json:"definitionProvider"`
	References bool     `json:"referencesProvider"`
	Symbols    bool     `json:"documentSymbolProvider"`
	Formatting bool     `json:"documentFormattingProvider"`
	// Each of these is either a boolean or an object of options.
	Rename     json.RawMessage `json:"renameProvider"`
	CodeAction json.RawMessage `json:"codeActionProvider"`
}

// params has the fields of every message about a document. Each message uses only some of them.
type params struct {
	TextDocument struct {
		URI     string `json:"uri"`
		Version int    `json:"version"`
		Text    string `json:"text"`
	} `json:"textDocument"`
	ContentChanges []contentChange `json:"contentChanges"`
	Position       position        `json:"position"`
	Range          textRange       `json:"range"`
	NewName        string          `json:"newName"`
	Context        struct {
		IncludeDeclaration bool     `json:"includeDeclaration"`
		Only               []string `json:"only"`
	} `json:"context"`
}

// contentChange replaces a range of the text, or the whole text if Range is nil.
type contentChange struct {
	Range *textRange `json:"range"`
	Text  string     `json:"text"`
}

type diagnostic struct {
	Range    textRange     `json:"range"`
	Severity int           `json:"severity"`
	Code     string        `json:"code"`
	Source   string        `json:"source"`
	Message  string        `json:"message"`
	Related  []relatedNote `json:"relatedInformation,omitempty"`
}

type relatedNote struct {
	Location location `json:"location"`
	Message  string   `json:"message"`
}

type publishedDiagnostics struct {
	URI         string       `json:"uri"`
	Version     *int         `json:"version,omitempty"`
	Diagnostics []diagnostic `json:"diagnostics"`
}

type textEdit struct {
	Range   textRange `json:"range"`
	NewText string    `json:"newText"`
}

type workspaceEdit struct {
	Changes map[string][]textEdit `json:"changes"`
}

type completionItem struct {
	Label    string   `json:"label"`
	Kind     int      `json:"kind"`
	Detail   string   `json:"detail,omitempty"`
	SortText string   `json:"sortText"`
	TextEdit textEdit `json:"textEdit"`
}

type markup struct {
	Kind  string `json:"kind"`
	Value string `json:"value"`
}

type hover struct {
	Contents markup    `json:"contents"`
	Range    textRange `json:"range"`
}

type documentSymbol struct {
	Name           string           `json:"name"`
	Detail         string           `json:"detail"`
	Kind           int              `json:"kind"`
	Range          textRange        `json:"range"`
	SelectionRange textRange        `json:"selectionRange"`
	Children       []documentSymbol `json:"children,omitempty"`
}

// symbolInformation is for a client that does not support a tree of symbols.
type symbolInformation struct {
	Name      string   `json:"name"`
	Kind      int      `json:"kind"`
	Location  location `json:"location"`
	Container string   `json:"containerName,omitempty"`
}

type codeAction struct {
	Title       string        `json:"title"`
	Kind        string        `json:"kind"`
	Diagnostics []diagnostic  `json:"diagnostics"`
	Edit        workspaceEdit `json:"edit"`
}

type shownMessage struct {
	Type    int    `json:"type"`
	Message string `json:"message"`
}

const (
	severityError   = 1
	severityWarning = 2
	messageError    = 1
	messageWarning  = 2
	syncIncremental = 2

	markdown  = "markdown"
	plainText = "plaintext"

	codeNotInitialized = -32002
	codeRequestFailed  = -32803
)
