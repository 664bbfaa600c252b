package payloads

import (
	"encoding/json"
	"math/big"
	"net"
	"net/netip"
	"time"
)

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

// Stamped gets the JSON methods of time.Time, which know nothing of Note.
type Stamped struct {
	time.Time
	Note string
}

// Amount gets the JSON methods of big.Int, which panic on a nil pointer.
type Amount struct{ *big.Int }

// Day has its own codec, which keeps only the date, and unexported fields.
type Day struct{ start time.Time }

// MarshalText writes the date.
func (d Day) MarshalText() ([]byte, error) { return []byte(d.start.Format(time.DateOnly)), nil }

// UnmarshalText reads a date in UTC.
func (d *Day) UnmarshalText(text []byte) (err error) {
	d.start, err = time.Parse(time.DateOnly, string(text))
	return err
}

// Ring has its own codec, and points to itself.
type Ring struct{ next *Ring }

// MarshalText writes a fixed word.
func (Ring) MarshalText() ([]byte, error) { return []byte("ring"), nil }

// UnmarshalText closes the ring.
func (r *Ring) UnmarshalText([]byte) error {
	r.next = r
	return nil
}

// Account has an Equal that overlooks what JSON would lose.
type Account struct {
	ID      int
	balance int
}

// Equal compares IDs.
func (a Account) Equal(b Account) bool { return a.ID == b.ID }

// Mixed has a field of each type that needs care.
type Mixed struct {
	*Mixed
	origin
	Shop    *int              `json:"branch,omitempty"`
	Count   int               `json:",omitempty"`
	Pair    *[2]int           `json:",omitempty"`
	ByID    map[int]string    `json:",omitempty"`
	Times   []time.Time       `json:",omitempty"`
	Days    map[string]Day    `json:",omitempty"`
	Stamped *Stamped          `json:",omitempty"`
	Amount  *Amount           `json:",omitempty"`
	Float   *big.Float        `json:",omitempty"`
	Rat     *big.Rat          `json:",omitempty"`
	IP      net.IP            `json:",omitempty"`
	Addr    *netip.Addr       `json:",omitempty"`
	Ring    *Ring             `json:",omitempty"`
	Account *Account          `json:",omitempty"`
	Raws    []json.RawMessage `json:",omitempty"`
}

// Cents is a named type with no methods.
type Cents int64

// Label is a named string, to be the key of a map.
type Label string

// Parcel has a field of each sort that is read without encoding/json and written without being read back.
type Parcel struct {
	To      string          `json:"to"`
	Weight  float32         `json:"weight,omitempty"`
	Fragile bool            `json:",omitempty"`
	Floor   int8            `json:",omitempty"`
	Boxes   []uint16        `json:",omitempty"`
	Photo   []byte          `json:",omitempty"`
	Note    *string         `json:",omitempty"`
	Stops   []Stop          `json:",omitempty"`
	Fees    map[Label]Cents `json:",omitempty"`
	Routes  map[string][]*Stop
	Cache   func() `json:"-"`
}

// Stop is a struct inside a Parcel.
type Stop struct {
	At    time.Time
	Place string
}

// Quoted has fields whose JSON is written inside a string.
type Quoted struct {
	Count int    `json:",string"`
	Limit *int   `json:",string"`
	Name  string `json:",string"`
}
