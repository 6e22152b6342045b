//go:build !cgo

package parse

import "github.com/openswarm/openswarm/internal/registry/source"

// GoOnly says that this build lacks the grammars, which are written in C.
const GoOnly = true

func withGrammars(parsers map[source.Format]parser) map[source.Format]parser { return parsers }
