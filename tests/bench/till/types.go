// Package till is the machine whose events the benchmarks write and read as JSON.
package till

// Cents is a named integer.
type Cents int64

// Card is a named string.
type Card string

// Basket is a struct with a slice and a map.
type Basket struct {
	Customer string         `json:"customer"`
	Items    []string       `json:"items"`
	Prices   map[string]int `json:"prices"`
}
