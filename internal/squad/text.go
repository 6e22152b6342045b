package squad

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxJSONBytes bounds a server's definition, and a file of hooks.
const maxJSONBytes = 1 << 20

// readText reads a file of up to limit bytes, as any editor may have saved it.
func readText(file io.Reader, limit int) ([]byte, error) {
	content, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), int64(limit)+1))
	if len(content) > limit {
		return nil, fmt.Errorf("it is over the limit of %d MiB; shorten it", limit>>20)
	}
	return content, err
}

func readTextFile(root fs.FS, name string, limit int) ([]byte, error) {
	file, err := root.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return readText(file, limit)
}

// readJSON also returns the file's text.
func readJSON[Value any](root fs.FS, name string, into *Value) (json.RawMessage, error) {
	content, err := readTextFile(root, name, maxJSONBytes)
	if err != nil {
		return nil, err
	}
	err = json.Unmarshal(content, into)
	lineAt := func(offset int64) int { return 1 + bytes.Count(content[:max(offset-1, 0)], []byte("\n")) }
	if flaw, ok := errors.AsType[*json.SyntaxError](err); ok {
		return nil, fmt.Errorf("line %d: %w; write plain JSON, without comments or trailing commas", lineAt(flaw.Offset), err)
	}
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return nil, fmt.Errorf("line %d: %s takes no %s there; put text in quotes, and a list in brackets", lineAt(wrong.Offset), cmp.Or(wrong.Field, "the file"), wrong.Value)
	}
	return content, err
}
