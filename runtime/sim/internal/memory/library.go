package memory

// This file has what a Reader knows about the standard library.

import (
	"reflect"
	"strings"
)

// libraryTreatments is for the structs of a package and of those below it, or else for one struct.
var libraryTreatments = map[string]Treatment{
	"testing.T": Skip, "testing.B": Skip, "testing.F": Skip, "log.Logger": Skip, "log/slog.Logger": Skip, "sync.Pool": Skip,
	// These stand for something outside the program's memory, or belong to other goroutines.
	"os": Hide, "net": Hide, "syscall": Hide, "runtime": Hide, "time.Timer": Hide, "time.Ticker": Hide, "sync.Map": Hide, "sync.Cond": Hide,
	"database/sql.DB": Hide, "database/sql.Conn": Hide, "database/sql.Tx": Hide, "database/sql.Stmt": Hide, "database/sql.Rows": Hide,
	"net/netip": Read, "net/url": Read,
}

func (r *Reader) treatmentOf(t reflect.Type) Treatment {
	if t.Kind() != reflect.Struct {
		return Read
	}
	root, _, _ := strings.Cut(t.PkgPath(), "/")
	for _, name := range []string{t.PkgPath() + "." + t.Name(), t.PkgPath(), root} {
		if treatment, known := libraryTreatments[name]; known {
			return treatment
		}
	}
	return r.treat(t)
}

// plainPointer returns *T for atomic.Pointer[T], which has the same layout, and otherwise nil.
func plainPointer(t reflect.Type) reflect.Type {
	if t.PkgPath() != "sync/atomic" || !strings.HasPrefix(t.Name(), "Pointer[") {
		return nil
	}
	return t.Field(0).Type.Elem() // The first field is an empty array of *T.
}

// isConstant reports whether the values of a type are known by their addresses.
func isConstant(t reflect.Type) bool {
	return t.PkgPath() == "reflect" || t.PkgPath() == "internal/abi" || t.PkgPath() == "time" && t.Name() == "Location"
}

// isExcluded reports whether a field of a struct is left out. A context lists
// those that derive from it, and each of them is read from where it is used.
func isExcluded(owner reflect.Type, f reflect.StructField) bool {
	return f.Name == "_" || f.Tag.Get("sim") == "-" || owner.PkgPath() == "context" && f.Name == "children"
}
