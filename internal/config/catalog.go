package config

import "strings"

// Integration is a service or a runtime that the program was built with. The list of them is given in a
// [Location], and every [Config] that is loaded from there carries it.
type Integration interface {
	// Declare adds to catalog what the config must know of the integration. It is called for each load.
	Declare(catalog *Catalog)
}

// Catalog has what the integrations have declared, in the order of their list.
type Catalog struct {
	Services []Service
	Runtimes []Runtime
}

// NewCatalog returns the declarations of integrations.
func NewCatalog(integrations []Integration) Catalog {
	var catalog Catalog
	for _, integration := range integrations {
		integration.Declare(&catalog)
	}
	return catalog
}

// OfType returns the integrations that have the type Spec.
func OfType[Spec Integration](integrations []Integration) []Spec {
	var specs []Spec
	for _, integration := range integrations {
		if spec, ok := integration.(Spec); ok {
			specs = append(specs, spec)
		}
	}
	return specs
}

// Alternatives returns the words as "a, b or c".
func Alternatives(words []string) string {
	if len(words) < 2 {
		return strings.Join(words, "")
	}
	last := len(words) - 1
	return strings.Join(words[:last], ", ") + " or " + words[last]
}
