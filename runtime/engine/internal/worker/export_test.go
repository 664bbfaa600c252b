package worker

import (
	"os"
)

// MakeReadOnly has the file refuse writes from now on.
func (f *OutputFile) MakeReadOnly() error {
	if err := f.file.Close(); err != nil {
		return err
	}
	var err error
	f.file, err = os.Open(f.Name())
	return err
}
