package github

import (
	"context"
	"strings"

	"github.com/openswarm/openswarm/internal/codehost"
)

// pullVariables name a pull request in a query. After is the cursor of a list.
type pullVariables struct {
	Owner  string `json:"owner"`
	Name   string `json:"name"`
	Number int    `json:"number"`
	After  string `json:"after,omitempty"`
}

func (r Repository) variablesFor(number int) pullVariables {
	owner, name, _ := strings.Cut(r.name, "/")
	return pullVariables{Owner: owner, Name: name, Number: number}
}

// graphQL sends a query or a mutation, for what the REST API lacks. It ignores the path of c.
func graphQL[Data, Variables any](
	ctx context.Context, r Repository, c call, query string, variables Variables,
) (Data, error) {
	c.path, c.purpose = "graphql", c.purpose+" in "+r.name
	if strings.HasSuffix(r.account.api.BaseURL.Path, "/v3/") { // as on Enterprise Server
		c.path = "../graphql"
	}
	answer, err := post[struct {
		Data Data
		// Errors come with the status 200.
		Errors []struct{ Type, Message string }
	}](ctx, Repository{account: r.account}, c, struct {
		Query     string    `json:"query"`
		Variables Variables `json:"variables"`
	}{query, variables})
	if err != nil || len(answer.Errors) == 0 {
		return answer.Data, err
	}
	kind := codehost.Refused
	if answer.Errors[0].Type == "RATE_LIMITED" {
		kind = codehost.Outage
	}
	return answer.Data, Info.Errorf(kind, "GitHub failed to %s (%s).", c.purpose, answer.Errors[0].Message)
}
