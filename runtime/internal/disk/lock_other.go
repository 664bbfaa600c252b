//go:build !(darwin || dragonfly || freebsd || illumos || linux || netbsd || openbsd || windows)

package disk

import (
	"errors"
	"os"
)

func openLocked(string, bool) (*os.File, error) { return nil, errors.ErrUnsupported }
