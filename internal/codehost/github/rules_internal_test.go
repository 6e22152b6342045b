package github

import "testing"

func TestANamePatternSaysWhatItDemands(t *testing.T) {
	t.Parallel()
	for pattern, want := range map[namePattern]string{
		{Operator: "starts_with", Pattern: "swarm/"}:         "",
		{Operator: "starts_with", Pattern: "fix/"}:           "a branch's name must start with fix/",
		{Operator: "ends_with", Pattern: "-bot"}:             "a branch's name must end with -bot",
		{Operator: "contains", Pattern: "ENG", Negate: true}: "a branch's name must not contain ENG",
		{Operator: "contains", Pattern: "tmp", Negate: true}: "",
		{Operator: "regex", Pattern: "^[a-z/-]+$"}:           "a branch's name must match ^[a-z/-]+$",
		{Operator: "regex", Pattern: "(?!unknown syntax)"}:   "",
		{Operator: "a_newer_operator", Pattern: "x"}:         "",
	} {
		if got := pattern.demandBrokenBy("swarm/ENG-1-login"); got != want {
			t.Errorf("%+v gave %q, want %q", pattern, got, want)
		}
	}
}
