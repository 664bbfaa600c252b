package temporal

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

// maxInline is far below the 256 KB at which Temporal warns, and the 2 MB that it refuses.
const maxInline = 32 << 10

// parcel carries a message: inline, or else in a file of the folder that all hosts share.
type parcel struct {
	Folder string
	Inline json.RawMessage `json:",omitempty"`
	File   string          `json:",omitempty"`
}

func pack[Message any](folder string, message Message) (parcel, error) {
	text, err := json.Marshal(message)
	if err != nil || len(text) <= maxInline {
		return parcel{Folder: folder, Inline: text}, err
	}
	p := parcel{Folder: folder, File: "message-" + rand.Text()}
	return p, os.WriteFile(filepath.Join(folder, p.File), text, 0o600)
}

// unpack removes the file. One that is never read goes with the run's folder.
func unpack[Message any](p parcel) (message Message, err error) {
	if p.File != "" {
		path := filepath.Join(p.Folder, filepath.Base(p.File))
		if p.Inline, err = os.ReadFile(path); err != nil {
			return message, notShared(p.Folder, err)
		}
		err = os.Remove(path)
	}
	return message, errors.Join(err, json.Unmarshal(p.Inline, &message))
}

func notShared(folder string, err error) error {
	return fmt.Errorf("either the run is over, or the engine and this worker do not share the folder %s: %w", folder, err)
}
