package harness

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"

	"github.com/titanous/json5"

	"github.com/openswarm/openswarm/internal/config"
)

// ReadSettings reads a settings file of the user's, in JSON with comments or in JSON5.
// One that is missing or empty gives the zero value. One that cannot be read is an
// error, or the call could go to the wrong provider.
func ReadSettings[Settings any](path string) (Settings, error) {
	var settings Settings
	content, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return settings, err
	}
	content = bytes.Trim(content, "\ufeff \t\r\n")
	if len(content) == 0 {
		return settings, nil
	}
	// By way of plain JSON, so that Settings may use encoding/json's types.
	var tree any
	if err := json5.Unmarshal(append(content, '\n'), &tree); err != nil {
		return settings, fmt.Errorf("%s: %w", path, err)
	}
	if err := json.Unmarshal(Encode(tree), &settings); err != nil {
		return settings, fmt.Errorf("%s: %w", path, err)
	}
	return settings, nil
}

// ReadEnvUnder returns env with what only a program's own .env file sets, which need not exist.
func ReadEnvUnder(env config.Env, path string) (config.Env, error) {
	merged, err := config.ReadEnv(path)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	maps.Copy(merged, env)
	return merged, nil
}

// Encode is for settings that hold nothing which JSON cannot.
func Encode[Settings any](settings Settings) []byte {
	content, _ := json.Marshal(settings)
	return content
}

// EncodeLiterally is [Encode] for a program that expands variables in its settings,
// and has no escape but the default of one that is not set.
func EncodeLiterally[Settings any](settings Settings) []byte {
	return bytes.ReplaceAll(Encode(settings), []byte("$"), []byte("${OPENSWARM_NEVER_SET:-$}"))
}
