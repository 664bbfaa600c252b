package journal

import (
	"encoding/binary"
	"hash/fnv"
	"os"
)

// The layout of bbolt's pages, in its file format 2.
const (
	flagsAt, countAt, pageHeaderSize = 8, 10, 16
	branchFlag                       = 1
	childAt, branchElementSize       = 8, 16
	metaFieldsSize                   = 56
)

// checkPages finds the two kinds of damage that bbolt would not fail on. With one meta page
// spoilt, it goes back a transaction and says nothing. With a loop in a tree, it fills the memory.
func checkPages(path string, pageSize int, root uint64) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	page, order := make([]byte, pageSize), binary.NativeEndian
	read := func(id uint64) bool {
		_, err := file.ReadAt(page, int64(id)*int64(pageSize))
		return err == nil
	}
	for id := range uint64(2) {
		whole, meta, hash := read(id), page[pageHeaderSize:], fnv.New64a()
		if _, _ = hash.Write(meta[:metaFieldsSize]); !whole || hash.Sum64() != order.Uint64(meta[metaFieldsSize:]) {
			return damaged("header %d fails its checksum", id+1)
		}
	}
	// A small bucket has no page of its own, and 0 for its root.
	seen := map[uint64]bool{}
	for ids := []uint64{root}; root != 0 && len(ids) > 0; ids = ids[1:] {
		if seen[ids[0]] || !read(ids[0]) {
			return damaged("page %d is missing, or is used twice", ids[0])
		}
		seen[ids[0]] = true
		for i := 0; order.Uint16(page[flagsAt:]) == branchFlag && i < int(order.Uint16(page[countAt:])); i++ {
			ids = append(ids, order.Uint64(page[pageHeaderSize+i*branchElementSize+childAt:]))
		}
	}
	return nil
}
