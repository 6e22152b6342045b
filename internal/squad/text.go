package squad

import (
	"encoding/json"
	"io/fs"

	"github.com/openswarm/openswarm/internal/userfile"
)

// maxJSONBytes bounds a server's definition, and a file of hooks.
const maxJSONBytes = 1 << 20

func readTextFile(root fs.FS, name string, limit int) ([]byte, error) {
	file, err := root.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return userfile.ReadText(file, limit)
}

// readJSON also returns the file's text.
func readJSON[Value any](root fs.FS, name string, into *Value) (json.RawMessage, error) {
	content, err := readTextFile(root, name, maxJSONBytes)
	if err != nil {
		return nil, err
	}
	if err := userfile.DecodeJSON(content, into); err != nil {
		return nil, err
	}
	return content, nil
}
