package github

import (
	"context"
	"fmt"
	"net/url"
	"regexp"
	"strings"
)

const readMetadata = "read metadata"

// ruleJSON is a rule of a ruleset. Its type says which parameters it has.
type ruleJSON struct {
	Type       string `json:"type"`
	RulesetID  int64  `json:"ruleset_id"`
	Parameters struct {
		namePattern
		Checks []struct {
			Context string `json:"context"`
		} `json:"required_status_checks"`
		MergeMethods []mergeMethod `json:"allowed_merge_methods"`
	} `json:"parameters"`
}

// namePattern has the parameters of a rule on the names of branches.
type namePattern struct {
	Operator string `json:"operator"`
	Pattern  string `json:"pattern"`
	Negate   bool   `json:"negate"`
}

// demandBrokenBy returns what the pattern demands if name falls short of that, and else "".
// A pattern that cannot be judged here is left to the push.
func (p namePattern) demandBrokenBy(name string) string {
	var verb string
	var matches bool
	switch p.Operator {
	case "starts_with":
		verb, matches = "start with", strings.HasPrefix(name, p.Pattern)
	case "ends_with":
		verb, matches = "end with", strings.HasSuffix(name, p.Pattern)
	case "contains":
		verb, matches = "contain", strings.Contains(name, p.Pattern)
	case "regex": // GitHub's syntax is RE2, like Go's
		if expression, err := regexp.Compile(p.Pattern); err == nil {
			verb, matches = "match", expression.MatchString(name)
		}
	}
	switch {
	case verb == "" || matches != p.Negate:
		return ""
	case p.Negate:
		verb = "not " + verb
	}
	return fmt.Sprintf("a branch's name must %s %s", verb, p.Pattern)
}

// rules returns the active rules for a branch, which need not exist. It returns none if the token may not read them.
func (r Repository) rules(ctx context.Context, branch string) ([]ruleJSON, error) {
	const feature = "rulesets" // which some plans and older servers do not have
	if r.lacks(feature) {
		return nil, nil
	}
	c := call{"/rules/branches/" + url.PathEscape(branch), "read the rules of " + branch, readMetadata}
	rules, err := getList[ruleJSON](ctx, r, c)
	if isWithheld(err) {
		r.noteLack(feature)
		return nil, nil
	}
	return rules, err
}

func (r Repository) requiredByRulesets(ctx context.Context, branch string) ([]string, error) {
	rules, err := r.rules(ctx, branch)
	var required []string
	for _, rule := range rules {
		for _, check := range rule.Parameters.Checks {
			required = append(required, check.Context)
		}
	}
	return required, err
}

// RuleAgainst implements [codehost.BranchRules]. A rule on names counts even if the token could bypass it.
// A rule against creation does not, since that is how a ruleset reserves branches for a bot.
func (r Repository) RuleAgainst(ctx context.Context, branch string) (string, error) {
	rules, err := r.rules(ctx, branch)
	if err != nil {
		return "", err
	}
	for _, rule := range rules {
		switch rule.Type {
		case "branch_name_pattern":
			if demand := rule.Parameters.demandBrokenBy(branch); demand != "" {
				return demand, nil
			}
		case "creation":
			if against, err := r.ruleAgainstCreation(ctx, rule.RulesetID); against != "" || err != nil {
				return against, err
			}
		}
	}
	return "", nil
}

func (r Repository) ruleAgainstCreation(ctx context.Context, rulesetID int64) (string, error) {
	ruleset, _, err := get[struct {
		Name   string `json:"name"`
		Bypass string `json:"current_user_can_bypass"`
	}](ctx, r, call{fmt.Sprintf("/rulesets/%d", rulesetID), "read a ruleset", readMetadata})
	if ruleset.Bypass != "never" && ruleset.Bypass != "pull_requests_only" {
		return "", err
	}
	return fmt.Sprintf("the ruleset %q restricts who may create it", ruleset.Name), nil
}

// WorkflowAdvice implements [codehost.BranchRules].
func (r Repository) WorkflowAdvice(refusal string) string {
	if !strings.Contains(refusal, "to create or update workflow") {
		return ""
	}
	return "Give github.token the scope workflow or, if it is fine-grained, the right to write Workflows."
}
