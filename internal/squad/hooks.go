package squad

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"

	"github.com/openswarm/openswarm/internal/userfile"
)

// hooksFolder has a folder for each runtime, in a skill or a squad.
const hooksFolder = "hooks"

// HookFile declares hooks. Each entry is in its runtime's own form.
type HookFile struct {
	Events map[string][]json.RawMessage `json:"hooks"`

	name string
	text []byte
}

// Hook is a command that a runtime runs by itself.
type Hook struct {
	// Owner is the squad or skill that brings it.
	Owner   string `json:"owner"`
	Runtime string `json:"runtime"`
	Event   string `json:"event"`
	Command string `json:"command"`
}

// HookFiles returns the files in which c declares hooks for a runtime. A JSON file that declares none is a script's data.
func (c Component) HookFiles(runtime string) ([]HookFile, error) {
	folder := path.Join(hooksFolder, runtime)
	entries, _ := fs.ReadDir(c.files, folder) // most have no hooks
	var files []HookFile
	for _, entry := range entries {
		name := path.Join(folder, entry.Name())
		if path.Ext(name) != ".json" {
			continue
		}
		var file HookFile
		text, err := readTextFile(c.files, name, maxJSONBytes)
		if err == nil {
			file, err = parseHookFile(entry.Name(), text)
		}
		if err != nil {
			return nil, fmt.Errorf("%s/%s: %w", c.part, name, err)
		}
		if file.Events != nil {
			files = append(files, file)
		}
	}
	return files, nil
}

func parseHookFile(name string, text []byte) (HookFile, error) {
	file := HookFile{name: name, text: text}
	err := userfile.DecodeJSON(text, &file)
	return file, err
}

// hooks returns all that c has, for any runtime.
func (c Component) hooks() ([]Hook, error) {
	runtimes, _ := fs.ReadDir(c.files, hooksFolder) // as above
	var hooks []Hook
	for _, runtime := range runtimes {
		files, err := c.HookFiles(runtime.Name())
		if err != nil {
			return nil, err
		}
		for _, file := range files {
			for _, event := range slices.Sorted(maps.Keys(file.Events)) {
				for _, command := range commandsIn(file.Events[event]) {
					hooks = append(hooks, Hook{Owner: c.Name, Runtime: runtime.Name(), Event: event, Command: command})
				}
			}
		}
	}
	return hooks, nil
}

// commandsIn gives an entry whole if it cannot tell its command, so that nothing runs unlisted.
func commandsIn(entries []json.RawMessage) []string {
	var commands []string
	for _, raw := range entries {
		var entry struct {
			Bash, Command string
			Hooks         []json.RawMessage
		}
		_ = json.Unmarshal(raw, &entry)
		if own := cmp.Or(entry.Bash, entry.Command); own != "" || len(entry.Hooks) == 0 {
			commands = append(commands, cmp.Or(own, string(raw)))
		}
		commands = append(commands, commandsIn(entry.Hooks)...)
	}
	return commands
}
