package fakegithub

import (
	"cmp"
	"maps"
	"net/http"
	"slices"
	"strings"
)

// LackDrafts makes the repository refuse drafts, as a private one on a free plan does.
func (repo *Repository) LackDrafts() { repo.act(func() { repo.lacksDrafts = true }) }

// CheckPulls sets checks of a pull request's own title, body or labels, by name. Each is a status on the pull
// request's head, and follows every edit. They run under the server's lock.
func (repo *Repository) CheckPulls(checks map[string]func(PullRequest) bool) {
	repo.act(func() { repo.pullChecks = checks })
}

// pullStatuses returns the verdicts of [Repository.CheckPulls] on a commit.
func (repo *Repository) pullStatuses(sha string) (statuses []Status) {
	head := slices.IndexFunc(repo.pulls, func(p *pull) bool { return p.HeadSHA == sha })
	if head < 0 {
		return nil
	}
	for _, name := range slices.Sorted(maps.Keys(repo.pullChecks)) {
		status := Status{Context: name, State: "failure"}
		if repo.pullChecks[name](repo.pulls[head].snapshot()) {
			status.State = "success"
		}
		statuses = append(statuses, status)
	}
	return statuses
}

// onPull returns the handler for a call about the pull request in the path.
func onPull(handle func(*pull, http.ResponseWriter, *http.Request)) handler {
	return func(repo *Repository, w http.ResponseWriter, r *http.Request) {
		if p := repo.find(pathNumber(r, "number")); p != nil {
			handle(p, w, r)
		} else {
			notFound(w)
		}
	}
}

func (p *pull) edit(w http.ResponseWriter, r *http.Request) {
	var sent struct{ Title, Body, Base *string }
	if !decode(w, r, &sent) {
		return
	}
	if sent.Base != nil && (p.State != Open || p.repo.heads[*sent.Base] == "") {
		invalid(w, errorDetail{Resource: "PullRequest", Code: "invalid", Field: "base"})
		return
	}
	p.Base = *cmp.Or(sent.Base, &p.Base)
	p.Title, p.Body = *cmp.Or(sent.Title, &p.Title), *cmp.Or(sent.Body, &p.Body)
	p.announce("edited")
	reply(w, http.StatusOK, p.body())
}

func (p *pull) addLabels(w http.ResponseWriter, r *http.Request) {
	var sent struct{ Labels []string }
	if !decode(w, r, &sent) {
		return
	}
	p.Labels = appendNew(p.Labels, sent.Labels...)
	p.announce("labeled")
	reply(w, http.StatusOK, p.body().Labels)
}

func (p *pull) removeLabel(w http.ResponseWriter, r *http.Request) {
	i := slices.IndexFunc(p.Labels, func(label string) bool { return strings.EqualFold(label, r.PathValue("label")) })
	if i < 0 {
		reply(w, http.StatusNotFound, errorBody{Message: "Label does not exist"})
		return
	}
	p.Labels = slices.Delete(slices.Clone(p.Labels), i, i+1)
	p.announce("unlabeled")
	reply(w, http.StatusOK, p.body().Labels)
}

// requestReviews refuses the whole request for one reviewer who cannot be asked.
// A team is a collaborator if [Repository.SetPermission] has named it as owner/slug.
func (p *pull) requestReviews(w http.ResponseWriter, r *http.Request) {
	var sent struct {
		People []string `json:"reviewers"`
		Teams  []string `json:"team_reviewers"`
	}
	if !decode(w, r, &sent) {
		return
	}
	asked := sent.People
	for _, team := range sent.Teams {
		asked = append(asked, p.repo.owner()+"/"+team)
	}
	switch {
	case slices.Contains(asked, p.Author):
		reply(w, http.StatusUnprocessableEntity, errorBody{Message: "Review cannot be requested from pull request author."})
	case slices.ContainsFunc(asked, func(name string) bool { return p.repo.permissions[name] == "" }):
		reply(w, http.StatusUnprocessableEntity, errorBody{Message: "Reviews may only be requested from collaborators."})
	default:
		p.Reviewers = appendNew(p.Reviewers, asked...)
		reply(w, http.StatusCreated, p.body())
	}
}

func appendNew(names []string, added ...string) []string {
	for _, name := range added {
		if !slices.Contains(names, name) {
			names = append(slices.Clip(names), name)
		}
	}
	return names
}
