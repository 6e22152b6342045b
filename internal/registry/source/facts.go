// Package source is the registry's vocabulary: what a path says about a file, and
// what parsing adds to that.
package source

import (
	"iter"
	"maps"
	"slices"
	"strings"
)

// Facts is all that is learnt from one file. It depends on nothing but the file's
// content and [Format], so it holds wherever that blob appears.
type Facts struct {
	Outline Outline
	Links   Links
}

// Outline is what a file holds.
type Outline struct {
	Status  Status
	Lines   int
	Symbols Symbols
	Words   WordSet
	// HasTests says that tests stand among the code, as they do in Rust.
	HasTests bool
}

// Status says how much is known of a file, and why no more.
type Status uint8

// The statuses.
const (
	// PathOnly is a file in a language that this build does not parse. If it is [OtherCode], its words are known.
	PathOnly Status = iota
	Parsed
	// Faulty is a file with syntax errors. What could be made of it is kept.
	Faulty
	// Unread is a file that could not be had this time, and is tried again with the next tree.
	Unread
	Vendored
	// Generated is a file that a tool wrote. It passes dependencies on, but has no symbols.
	Generated
	Binary
	Oversized
)

// Authored reports whether such a file is the project's own to edit.
func (s Status) Authored() bool { return s != Vendored && s != Generated }

// Links is what ties a file to others, as the file itself puts it.
type Links struct {
	// Package is the package that a Go or Java file says it is in.
	Package string
	Imports []Import
	// Declares and Uses join the files of one package, which do not import each other.
	// The name of a Go method starts with a dot.
	Declares, Uses Names
	// Manifest is nil for source code.
	Manifest *Manifest
}

// Import is a reference to a module, in the words of its language.
type Import struct {
	Path string
	// Names are the names that Python takes from the module. Any may be a module itself.
	Names []string
	// Within lists the inline Rust modules around it, outermost first.
	Within []string
	// Module is the name that a Rust `mod` declares. Path is then its #[path], if any.
	Module string
}

// Manifest is what a go.mod, Cargo.toml, package.json or tsconfig.json says about imports.
type Manifest struct {
	// Name is the name of the module, crate or package.
	Name string
	// Entries are the files that Name may stand for, best first.
	Entries []string
	// Targets are the crate roots that Cargo.toml names besides its library.
	Targets []string
	// Aliases are a package's `exports` and `imports`, or a tsconfig's `paths`.
	Aliases []Alias

	// These settings come from a tsconfig.
	BaseURL             string
	Extends, References []string
}

// Alias says what a name stands for. Both sides may have one "*".
type Alias struct {
	Pattern string
	Targets []string
}

// Names is a set of identifiers. As one string, it costs next to nothing to store and load.
type Names string

// NamesOf returns the keys of set.
func NamesOf(set map[string]bool) Names {
	return Names(strings.Join(slices.Sorted(maps.Keys(set)), " "))
}

// All yields each name.
func (n Names) All() iter.Seq[string] { return strings.FieldsSeq(string(n)) }
