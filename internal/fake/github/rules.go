package fakegithub

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
)

// BranchRule is a ruleset on the names of new branches. The zero value allows any.
type BranchRule struct {
	// Prefix is what each name must start with.
	Prefix string
	// ByCreation has the ruleset restrict the creation of all other branches, in place of a rule on names.
	// Bypass then lets the token create them.
	ByCreation, Bypass bool
}

// refuseBranches is a git hook that refuses a new branch without a prefix, in GitHub's words.
const refuseBranches = `#!/bin/sh
while read -r old _ ref; do
	case $old:$ref in *[!0]*:*|*:refs/heads/%s*) continue ;; esac
	echo "error: GH013: Repository rule violations found for $ref." >&2; exit 1
done
`

// SetBranchRule makes the API tell of a rule, and a push obey it.
func (repo *Repository) SetBranchRule(rule BranchRule) {
	enforced := rule.Prefix
	if rule.Bypass {
		enforced = ""
	}
	hook := filepath.Join(repo.Dir, "hooks", "pre-receive")
	if err := os.WriteFile(hook, fmt.Appendf(nil, refuseBranches, enforced), 0o700); err != nil {
		repo.server.t.Error(err)
	}
	repo.act(func() { repo.branchRule = rule })
}

// RequireUpToDate makes every branch's protection want a pull request's head to contain its base.
func (repo *Repository) RequireUpToDate() { repo.act(func() { repo.wantsUpToDate = true }) }

// refuseWorkflows is a git hook that refuses a branch whose workflows differ from the default branch's.
const refuseWorkflows = `#!/bin/sh
git diff --quiet HEAD "$3" -- .github/workflows && exit
echo 'refusing to allow a Personal Access Token to create or update workflow without workflow scope' >&2; exit 1
`

// WithholdWorkflowScope takes from the token the right to push workflows, even older ones.
func (repo *Repository) WithholdWorkflowScope() {
	if err := os.WriteFile(filepath.Join(repo.Dir, "hooks", "update"), []byte(refuseWorkflows), 0o700); err != nil {
		repo.server.t.Error(err)
	}
}

type ruleBody struct {
	Type       string         `json:"type"`
	RulesetID  int            `json:"ruleset_id"`
	Parameters ruleParameters `json:"parameters,omitzero"`
}

type ruleParameters struct {
	Operator string          `json:"operator,omitempty"`
	Pattern  string          `json:"pattern,omitempty"`
	Checks   []requiredCheck `json:"required_status_checks,omitempty"`
	Methods  []string        `json:"allowed_merge_methods,omitempty"`
}

type requiredCheck struct {
	Context string `json:"context"`
}

func (repo *Repository) listRules(w http.ResponseWriter, r *http.Request) {
	var rules []ruleBody
	branch := r.PathValue("branch")
	if names := repo.ruled[branch]; len(names) > 0 {
		// go-github fails on a type of rule that is newer than it is.
		rules = []ruleBody{{Type: "required_status_checks"}, {Type: "merge_queue"}}
		for _, name := range names {
			rules[0].Parameters.Checks = append(rules[0].Parameters.Checks, requiredCheck{name})
		}
	}
	if methods := repo.mergeRules.Methods; methods != nil {
		rules = append(rules, ruleBody{Type: "pull_request", Parameters: ruleParameters{Methods: methods}})
	}
	switch rule := repo.branchRule; {
	case rule.ByCreation && !strings.HasPrefix(branch, rule.Prefix):
		rules = append(rules, ruleBody{Type: "creation", RulesetID: 1})
	case !rule.ByCreation && rule.Prefix != "":
		pattern := ruleParameters{Operator: "starts_with", Pattern: rule.Prefix}
		rules = append(rules, ruleBody{Type: "branch_name_pattern", RulesetID: 1, Parameters: pattern})
	}
	reply(w, http.StatusOK, paged(w, r, rules))
}

func (repo *Repository) getRuleset(w http.ResponseWriter, _ *http.Request) {
	body := struct {
		Name   string `json:"name"`
		Bypass string `json:"current_user_can_bypass"`
	}{"Branch names", "never"}
	if repo.branchRule.Bypass {
		body.Bypass = "always"
	}
	reply(w, http.StatusOK, body)
}
