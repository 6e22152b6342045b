package userfile

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
)

// DecodeJSON fills into from text. A fault in the text is an [*Error].
func DecodeJSON[Value any](text []byte, into *Value) error {
	err := json.Unmarshal(text, into)
	lineAt := func(offset int64) int { return 1 + bytes.Count(text[:max(offset-1, 0)], []byte("\n")) }
	if flaw, ok := errors.AsType[*json.SyntaxError](err); ok {
		return errorAt(lineAt(flaw.Offset),
			"%v; JSON needs straight double quotes, and has no comments or trailing commas", err)
	}
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return errorAt(lineAt(wrong.Offset), "%s takes no %s there; put text in quotes, and a list in brackets",
			cmp.Or(wrong.Field, "the file"), wrong.Value)
	}
	return err
}
