// Package assist answers an editor's questions about a .fsm file, which may be half typed.
// It knows no protocol: the language server translates to and from it.
//
// [Open] checks one version of a text and returns a [Document], whose Findings are ready at
// once. Every other answer comes from a model that is built at the first question, so a key
// press that only needs findings does not pay for it. The model has the syntax tree, a draft
// of the machine, and an index of each place where a name is written. If the file's braces do
// not pair up, the tree is guessed from the indentation.
//
// The package has no list of the language's statements for completion, references or the
// outline. Package syntax says what can stand at the cursor and what each name stands for,
// and this package looks the names up in the draft.
//
// Places are byte offsets into the document's Source.
package assist
