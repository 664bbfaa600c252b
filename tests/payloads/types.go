package payloads

// Line is a struct that JSON can hold, unless its unexported field is set.
type Line struct {
	origin
	Item   string         `json:"item"`
	Extras map[string]int `json:"extras,omitempty"`
	Cache  []int          `json:"-"`
	margin int
}

type origin struct{ Shop string }

// Sealed has nothing that JSON can see.
type Sealed struct{ secret string }

// Node can form a cycle.
type Node struct{ Next *Node }

// Callback is a function.
type Callback func()

// Feed is a channel.
type Feed chan int
