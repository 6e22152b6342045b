package github

import (
	"context"
	"net/http"

	gogithub "github.com/google/go-github/v60/github"

	"github.com/openswarm/openswarm/internal/codehost"
)

const writePulls = "write contents and pull requests"

// Login returns the login of the token's owner. It is empty for an app's token, which belongs to no user.
func (c *Client) Login(ctx context.Context) (string, error) {
	user, _, err := get[struct {
		Login string `json:"login"`
	}](ctx, Repository{account: c.accountOf(c.opts.Token())}, call{"user", "name its user", writePulls})
	if codehost.StatusOf(err) == http.StatusForbidden {
		return "", nil
	}
	return user.Login, err
}

// CheckAccess returns an error unless the token may open pull requests and read CI. GitHub
// does not list what a token may do, so this asks for a pull request that cannot exist.
func (r Repository) CheckAccess(ctx context.Context) error {
	base, err := r.DefaultBranch(ctx)
	if err != nil {
		return err
	}
	c := call{"/pulls", "open a pull request", writePulls}
	_, err = post[pullJSON](ctx, r, c, gogithub.NewPullRequest{Head: &base.Name, Base: &base.Name})
	if codehost.StatusOf(err) != http.StatusUnprocessableEntity {
		return err
	}
	_, err = r.Checks(ctx, base.SHA, nil)
	return err
}
