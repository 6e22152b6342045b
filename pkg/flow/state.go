package flow

import (
	"encoding/json"
	"fmt"
)

// ReadState fills state in from the JSON object that a flow has stored, if it has stored one.
// It refuses an object whose "version" is above the given one.
func ReadState[State any](stored json.RawMessage, version int, state *State) error {
	if len(stored) == 0 {
		return nil
	}
	var written struct{ Version int }
	if json.Unmarshal(stored, &written) == nil && written.Version > version {
		return fmt.Errorf("the task's state has version %d, from a newer OpenSwarm; upgrade this one", written.Version)
	}
	if err := json.Unmarshal(stored, state); err != nil {
		return fmt.Errorf("read the task's state: %w", err)
	}
	return nil
}
