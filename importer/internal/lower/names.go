package lower

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/fsmgen/fsmgen/dsl/goname"
)

// A name that is made from prose is cut after this many words or bytes. The stored name keeps all of it.
const (
	mostWords = 7
	mostBytes = 80
)

// scope hands out the names of one kind of declaration. No two of them give the same Go name.
type scope struct {
	// kind, such as "State", names whatever has no usable label. Its first letter goes before a leading digit.
	kind string
	// keepsLabels is set if a label that is an identifier stays as it is, even if it starts in lower case.
	keepsLabels bool
	// isReserved says which names may not be used for reasons outside this scope.
	isReserved func(name string) bool
	taken      map[string]bool
	// lastNumber has the latest number that was put after each name to make it unique.
	lastNumber map[string]int
}

func newScope(kind string, keepsLabels bool, isReserved func(string) bool) *scope {
	return &scope{kind: kind, keepsLabels: keepsLabels, isReserved: isReserved, taken: map[string]bool{}, lastNumber: map[string]int{}}
}

// spell returns the name that a label would get if nothing else had it.
func (s *scope) spell(label string) string {
	label = norm.NFC.String(label[:min(len(label), 16*mostBytes)])
	first, _ := utf8.DecodeRuneInString(label)
	if isIdentifier(label) && (s.keepsLabels || unicode.IsLetter(first) && !unicode.IsLower(first)) {
		return label
	}
	name := camelCase(label)
	first, _ = utf8.DecodeRuneInString(name)
	switch {
	case name == "":
		return s.kind
	case unicode.IsDigit(first):
		return s.kind[:1] + name
	}
	return name
}

// claim returns a name that has not been returned before. It is the given one if possible.
func (s *scope) claim(name string) string {
	unique := name
	for s.taken[goname.Camel(unique)] || s.isReserved(unique) {
		s.lastNumber[name] = max(2, s.lastNumber[name]+1)
		unique = joinWords(name, strconv.Itoa(s.lastNumber[name]))
	}
	s.taken[goname.Camel(unique)] = true
	return unique
}

func isWordCharacter(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

func isIdentifier(text string) bool {
	first, _ := utf8.DecodeRuneInString(text)
	isOther := func(r rune) bool { return r != '_' && !isWordCharacter(r) }
	return len(text) <= mostBytes && !unicode.IsDigit(first) && strings.Trim(text, "_") != "" && !strings.ContainsFunc(text, isOther)
}

// camelCase joins the words of a label: "payment.failed" and "PAYMENT FAILED" both become PaymentFailed.
func camelCase(label string) string {
	// Go allows no combining marks in names, and an apostrophe does not end a word.
	label = strings.Map(func(r rune) rune {
		if unicode.IsMark(r) || r == '\'' || r == '’' {
			return -1
		}
		return r
	}, label)
	words := strings.FieldsFunc(label, func(r rune) bool { return !isWordCharacter(r) })
	name := ""
	for _, word := range words[:min(len(words), mostWords)] {
		name = joinWords(name, goname.Camel(word))
	}
	if len(name) > mostBytes {
		name = strings.ToValidUTF8(name[:mostBytes], "")
	}
	// Dropping a character may have brought two together that compose.
	return norm.NFC.String(name)
}

// joinWords keeps two numbers apart with an underscore.
func joinWords(left, right string) string {
	last, _ := utf8.DecodeLastRuneInString(left)
	first, _ := utf8.DecodeRuneInString(right)
	if unicode.IsDigit(last) && unicode.IsDigit(first) {
		return left + "_" + right
	}
	return left + right
}

func lowerFirst(name string) string {
	first, size := utf8.DecodeRuneInString(name)
	return string(unicode.ToLower(first)) + name[size:]
}
