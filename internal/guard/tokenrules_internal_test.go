package guard

import (
	"strings"
	"testing"

	betterleaks "github.com/betterleaks/betterleaks/config"
)

// A new version of Betterleaks may rename a rule, or word its patterns and filters differently.
func TestTheMaintainedRulesAreReadAsIntended(t *testing.T) {
	t.Parallel()
	rules, withEntropy := maintainedRules(), 0
	for _, rule := range rules {
		if len(rule.keywords) == 0 || rule.pattern().MatchString("") {
			t.Errorf("%s has no keyword, or matches anything", rule.name)
		}
		if rule.minEntropy > 0 {
			withEntropy++
		}
	}
	if len(rules) < 150 || len(rules) > 250 || withEntropy < len(rules)/2 {
		t.Errorf("got %d rules, %d with an entropy; want about 200, most with one", len(rules), withEntropy)
	}
	for _, id := range leftOut {
		if !strings.Contains(betterleaks.DefaultConfig, `id = "`+id+`"`) {
			t.Errorf("there is no rule %s to leave out", id)
		}
	}
	for start := range certainRules {
		if !strings.Contains(betterleaks.DefaultConfig, `id = "`+start) {
			t.Errorf("no rule's id starts with %s", start)
		}
	}
}
