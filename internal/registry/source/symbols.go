package source

import (
	"encoding/binary"
	"iter"
)

// Symbol is a declaration at the top of a file, or a member of one.
type Symbol struct {
	Name string
	// Owner is the type that it is a member of, if any.
	Owner       string
	Kind        Kind
	Line, Lines int
	// Complexity is a function's number of branches, plus one. Other symbols have 0.
	Complexity int
	Deprecated bool
}

// FullName is the name with its owner's.
func (s Symbol) FullName() string {
	if s.Owner == "" {
		return s.Name
	}
	return s.Owner + "." + s.Name
}

// Kind is the kind of a symbol.
type Kind uint8

// The kinds.
const (
	Function Kind = iota
	Method
	Class
	Interface
	Type
	Constant
	Variable
	Macro
)

func (k Kind) String() string {
	return [...]string{"function", "method", "class", "interface", "type", "constant", "variable", "macro"}[k]
}

// Symbols is a packed list. A large tree has a hundred thousand, which each query
// looks through, and in this form it need not make room for them first.
type Symbols string

// packedSymbol is the size of what stands before a symbol's name and owner: their lengths,
// its line, lines and complexity in four bytes each, and then its kind and deprecation.
const packedSymbol = 5*4 + 2

// Pack returns the list of symbols.
func Pack(symbols []Symbol) Symbols {
	var packed []byte
	for _, s := range symbols {
		for _, number := range []int{len(s.Name), len(s.Owner), s.Line, s.Lines, s.Complexity} {
			//nolint:gosec // None is more than its file's size.
			packed = binary.LittleEndian.AppendUint32(packed, uint32(number))
		}
		var deprecated byte
		if s.Deprecated {
			deprecated = 1
		}
		packed = append(append(packed, byte(s.Kind), deprecated), s.Name+s.Owner...)
	}
	return Symbols(packed)
}

// All yields each symbol.
func (s Symbols) All() iter.Seq[Symbol] {
	return func(yield func(Symbol) bool) {
		for rest := string(s); rest != ""; {
			head := []byte(rest[:packedSymbol])
			number := func(i int) int { return int(binary.LittleEndian.Uint32(head[4*i:])) }
			nameEnd := packedSymbol + number(0)
			end := nameEnd + number(1)
			if !yield(Symbol{
				Name: rest[packedSymbol:nameEnd], Owner: rest[nameEnd:end], Line: number(2), Lines: number(3),
				Complexity: number(4),
				Kind:       Kind(head[packedSymbol-2]), Deprecated: head[packedSymbol-1] == 1,
			}) {
				return
			}
			rest = rest[end:]
		}
	}
}
