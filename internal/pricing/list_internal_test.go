package pricing

import (
	"encoding/json"
	"regexp"
	"testing"
)

func TestEveryEntryOfTheListCanBeUsed(t *testing.T) {
	t.Parallel()
	var entries []entry
	if err := json.Unmarshal(listJSON, &entries); err != nil || len(entries) < 100 {
		t.Fatalf("read %d entries: %v", len(entries), err)
	}
	for _, e := range entries {
		if len(e.Periods) == 0 || e.Periods[0].Rates.Input <= 0 {
			t.Errorf("%s has no price", e.ID)
		}
		for _, pattern := range e.Match.Regex {
			if _, err := regexp.Compile(pattern); err != nil {
				t.Errorf("%s: %v", e.ID, err)
			}
		}
	}
}
