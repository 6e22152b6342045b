package api

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/openswarm/openswarm/internal/codehost"
)

// Gitea tells a user's permission only to administrators, and even to them it gives "read" for one who
// may push through a team. Anyone may list a repository's assignees, though. They are its writers, plus the
// members of its lesser teams: those that may not push. So where there is no lesser team, an assignee
// is a writer. Where there is one, an assignee counts only on further evidence.

type team struct {
	ID    int64  `json:"id"`
	Name  string `json:"name"`
	Units struct {
		Code string `json:"repo.code"`
	} `json:"units_map"`
}

func allowsPush(permission string) bool {
	return permission == "write" || permission == "admin" || permission == "owner"
}

// Writers tells who may push to a repository. It remembers its answers, so make one
// for each piece of work. It is not safe for concurrent use.
type Writers struct {
	repo            Repository
	assignees       []User
	pushing, lesser []team
	// known is nil until the lists above have been read.
	known map[string]bool
}

// Writers returns a [Writers] that has yet to ask anything.
func (r Repository) Writers() *Writers { return &Writers{repo: r} }

// Has reports whether the user is known to have write access. It is false where the token cannot tell.
func (w *Writers) Has(ctx context.Context, login string) (bool, error) {
	if err := w.load(ctx); err != nil {
		return false, err
	}
	login = strings.ToLower(login)
	if writes, asked := w.known[login]; asked {
		return writes, nil
	}
	writes := slices.ContainsFunc(w.assignees, func(user User) bool { return strings.EqualFold(user.Login, login) })
	if writes && len(w.lesser) > 0 {
		var err error
		writes, err = w.hasEvidence(ctx, login)
		if err != nil {
			return false, err
		}
	}
	w.known[login] = writes
	return writes, nil
}

// Doubtful returns the assignees that [Writers.Has] does not count. Each may be a writer that the token cannot tell.
func (w *Writers) Doubtful(ctx context.Context) ([]string, error) {
	if err := w.load(ctx); err != nil {
		return nil, err
	}
	var logins []string
	for _, user := range w.assignees {
		writes, err := w.Has(ctx, user.Login)
		if err != nil {
			return nil, err
		}
		if !writes {
			logins = append(logins, user.Login)
		}
	}
	return logins, nil
}

func (w *Writers) load(ctx context.Context) (err error) {
	if w.known != nil {
		return nil
	}
	w.assignees, err = Get[[]User](ctx, w.repo.Client, w.repo.Call("/assignees", "list the writers"))
	if err != nil {
		return err
	}
	teams, err := Get[[]team](ctx, w.repo.Client, w.repo.Call("/teams", "list the teams"))
	if ownedByAPerson := codehost.StatusOf(err) == http.StatusMethodNotAllowed; err != nil && !ownedByAPerson {
		return err
	}
	for _, team := range teams {
		if allowsPush(team.Units.Code) {
			w.pushing = append(w.pushing, team)
		} else {
			w.lesser = append(w.lesser, team)
		}
	}
	w.known = map[string]bool{}
	return nil
}

// hasEvidence reports whether anything that the token may read shows an assignee to be a writer.
func (w *Writers) hasEvidence(ctx context.Context, login string) (bool, error) {
	for _, shows := range []func(context.Context, string) (bool, error){
		w.isInPushingTeam, w.hasOwnPermission, w.ownsOrganisation, w.isOutsideOrganisation,
	} {
		shown, err := shows(ctx, url.PathEscape(login))
		if err != nil && !isWithheld(err) {
			return false, err
		}
		if shown && err == nil {
			return true, nil
		}
	}
	return false, nil
}

// isWithheld reports whether err says no, or that the token may not know. Gitea redirects
// a question about members to the public ones.
func isWithheld(err error) bool {
	status := codehost.StatusOf(err)
	return status == http.StatusForbidden || status == http.StatusNotFound || status == http.StatusSeeOther
}

// isInPushingTeam can see into the teams that the token's user is in, or into all for an owner.
func (w *Writers) isInPushingTeam(ctx context.Context, login string) (bool, error) {
	for _, team := range w.pushing {
		call := Call{fmt.Sprintf("/teams/%d/members/%s", team.ID, login), "read the team " + team.Name}
		if err := w.repo.Client.Do(ctx, http.MethodGet, call); !isWithheld(err) {
			return err == nil, err
		}
	}
	return false, nil
}

// hasOwnPermission gets an answer if the token's user administers the repository.
func (w *Writers) hasOwnPermission(ctx context.Context, login string) (bool, error) {
	answer, err := Get[struct {
		Permission string `json:"permission"`
	}](ctx, w.repo.Client, w.repo.Call("/collaborators/"+login+"/permission", "read the access of "+login))
	return allowsPush(answer.Permission), err
}

func (w *Writers) organisation() string {
	owner, _, _ := strings.Cut(w.repo.Name, "/")
	return owner
}

func (w *Writers) ownsOrganisation(ctx context.Context, login string) (bool, error) {
	call := Call{"/users/" + login + "/orgs/" + w.organisation() + "/permissions", "read the role of " + login}
	answer, err := Get[struct {
		IsOwner bool `json:"is_owner"`
	}](ctx, w.repo.Client, call)
	return answer.IsOwner, err
}

// isOutsideOrganisation finds an assignee who is in no team, and so must be a collaborator
// with write access. Only to a member does "no member" mean that: others see just the public ones.
func (w *Writers) isOutsideOrganisation(ctx context.Context, login string) (bool, error) {
	self, err := w.repo.Client.Self(ctx)
	if err != nil {
		return false, err
	}
	askMembership := func(login string) error {
		call := Call{"/orgs/" + w.organisation() + "/members/" + login, "read the members of " + w.organisation()}
		return w.repo.Client.Do(ctx, http.MethodGet, call)
	}
	if err := askMembership(url.PathEscape(self.Login)); err != nil {
		return false, err
	}
	err = askMembership(login)
	if codehost.StatusOf(err) == http.StatusNotFound {
		return true, nil
	}
	return false, err
}
