package team

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/openswarm/openswarm/internal/userfile"
)

// unknownKeys names each key of a JSON object for which Shape has no field. path leads to the object.
func unknownKeys[Shape any](path string, object json.RawMessage) []string {
	var known []string
	for field := range reflect.TypeFor[Shape]().Fields() {
		known = append(known, field.Tag.Get("json"))
	}
	var written map[string]json.RawMessage
	_ = json.Unmarshal(object, &written) // what is no object is reported where it is read
	delete(written, "$schema")           // it is for editors
	var notes []string
	for _, key := range slices.Sorted(maps.Keys(written)) {
		// The decoder takes a key in any letter case.
		if !slices.ContainsFunc(known, func(name string) bool { return strings.EqualFold(name, key) }) {
			start := fmt.Sprintf("%.*s", maxNameLength, key)
			advice := userfile.SuggestKey(start, known)
			notes = append(notes, fmt.Sprintf("unknown key %q is ignored; %s", path+start, advice))
		}
	}
	return notes
}
