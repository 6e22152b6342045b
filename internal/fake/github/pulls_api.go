package fakegithub

import (
	"cmp"
	"net/http"
	"slices"
	"strings"
	"time"
)

type pullBody struct {
	Number      int         `json:"number"`
	URL         string      `json:"html_url"`
	State       PullState   `json:"state"`
	CreatedAt   time.Time   `json:"created_at"`
	MergedAt    *time.Time  `json:"merged_at"`
	MergeCommit *string     `json:"merge_commit_sha"`
	Title       string      `json:"title"`
	Body        *string     `json:"body"`
	User        userBody    `json:"user"`
	Draft       bool        `json:"draft"`
	Labels      []labelBody `json:"labels"`
	Head        endBody     `json:"head"`
	Base        endBody     `json:"base"`
}

type labelBody struct {
	Name string `json:"name"`
}

type endBody struct {
	Ref  string          `json:"ref"`
	SHA  string          `json:"sha,omitempty"`
	Repo *repositoryBody `json:"repo"`
}

func (p *pull) body() pullBody {
	body := pullBody{
		Number: p.Number, URL: p.URL, State: p.State, MergedAt: orNull(p.mergedAt), Title: p.Title, Body: orNull(p.Body),
		User: user(p.Author), Draft: p.Draft, Labels: []labelBody{}, CreatedAt: p.CreatedAt, MergeCommit: orNull(p.MergeCommit),
		Head: endBody{p.Head, p.HeadSHA, p.repo.body()}, Base: endBody{Ref: p.Base, Repo: p.repo.body()},
	}
	if p.State == Merged {
		body.State = Closed
	}
	for _, label := range p.Labels {
		body.Labels = append(body.Labels, labelBody{label})
	}
	if owner, branch, inFork := strings.Cut(p.Head, ":"); inFork {
		body.Head.Ref = branch
		body.Head.Repo.ID, body.Head.Repo.FullName = p.repo.id+1<<32, owner+strings.TrimPrefix(p.Repository, p.repo.owner())
		if p.repo.heads[p.Head] == "" { // as if the fork had gone with its branch
			body.Head.Repo = nil
		}
	}
	return body
}

func (repo *Repository) listPulls(w http.ResponseWriter, r *http.Request) {
	head, base, state := r.FormValue("head"), r.FormValue("base"), PullState(cmp.Or(r.FormValue("state"), "open"))
	var found []pullBody
	for _, p := range repo.pulls {
		// GitHub ignores a head that does not name its owner.
		headFits := !strings.Contains(head, ":") || strings.TrimPrefix(head, repo.owner()+":") == p.Head
		if body := p.body(); headFits && (base == "" || base == p.Base) && (state == "all" || state == body.State) {
			found = append(found, body)
		}
	}
	if r.FormValue("direction") != "asc" {
		slices.Reverse(found)
	}
	reply(w, http.StatusOK, paged(w, r, found))
}

// getPull has a null mergeable on the first read after either branch moved.
func (repo *Repository) getPull(w http.ResponseWriter, r *http.Request) {
	p := repo.find(pathNumber(r, "number"))
	if p == nil {
		notFound(w)
		return
	}
	body := struct {
		pullBody
		Mergeable  *bool  `json:"mergeable"`
		MergeState string `json:"mergeable_state"`
	}{pullBody: p.body(), MergeState: "unknown"}
	asked := [2]string{repo.heads[p.Base], p.HeadSHA}
	if p.State == Open && asked == p.lastAsked {
		body.MergeState = p.mergeState()
		body.Mergeable = new(body.MergeState != "dirty")
	}
	p.lastAsked = asked
	reply(w, http.StatusOK, body)
}

func (repo *Repository) createPull(w http.ResponseWriter, r *http.Request) {
	var sent struct {
		Head, Base, Title, Body string
		Draft                   bool
	}
	if !decode(w, r, &sent) {
		return
	}
	if sent.Draft && repo.lacksDrafts {
		invalid(w, errorDetail{Code: "custom", Message: "Draft pull requests are not supported in this repository."})
		return
	}
	asked := PullRequest{Head: strings.TrimPrefix(sent.Head, repo.owner()+":"), Base: sent.Base, Title: sent.Title, Body: sent.Body}
	asked.Draft = sent.Draft
	if flaw := repo.findFlaw(asked); flaw != nil {
		flaw.Resource = "PullRequest"
		invalid(w, *flaw)
		return
	}
	reply(w, http.StatusCreated, repo.add(asked).body())
}

type fileBody struct {
	Path    string `json:"filename"`
	OldPath string `json:"previous_filename,omitempty"`
}

func (p *pull) listFiles(w http.ResponseWriter, r *http.Request) {
	var files []fileBody
	span := cmp.Or(p.forkedFrom, p.repo.heads[p.Base], p.repo.heads[p.repo.defaultBranch]) + "..." + p.HeadSHA
	for line := range strings.Lines(p.repo.git("diff", "--name-status", "--find-renames", span)) {
		fields := strings.Split(strings.TrimSpace(line), "\t")
		file := fileBody{Path: fields[len(fields)-1]}
		if len(fields) > 2 {
			file.OldPath = fields[1]
		}
		files = append(files, file)
	}
	reply(w, http.StatusOK, paged(w, r, files))
}
