package gitea

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/openswarm/openswarm/internal/codehost"
	"github.com/openswarm/openswarm/internal/forge/gitea/api"
	"github.com/openswarm/openswarm/internal/marker"
	"github.com/openswarm/openswarm/internal/tracker"
	"github.com/openswarm/openswarm/pkg/runner"
)

// An issue on Gitea is only open or closed, so two labels stand for the states between. Each label's name is also
// its state's id. The two labels share a scope, so adding one removes the other.
const (
	stateTodo       = "open"
	labelInProgress = "swarm-status/in-progress"
	labelInReview   = "swarm-status/in-review"
	stateClosed     = "closed"
)

var targets = tracker.Targets{Todo: stateTodo, InProgress: labelInProgress, InReview: labelInReview, Done: stateClosed}

type issueJSON struct {
	api.Authorship
	Number     int         `json:"number"`
	URL        string      `json:"html_url"`
	Title      string      `json:"title"`
	Body       string      `json:"body"`
	State      string      `json:"state"`
	Labels     []api.Label `json:"labels"`
	Assignees  []api.User  `json:"assignees"`
	Due        time.Time   `json:"due_date"`
	CreatedAt  time.Time   `json:"created_at"`
	Assets     []api.Asset `json:"assets"`
	Pull       *struct{}   `json:"pull_request"`
	Repository struct {
		FullName string `json:"full_name"`
	} `json:"repository"`
}

func (i issueJSON) identifier() string { return keyOf(i.Repository.FullName, i.Number) }

// newLabel lets the scoped label swarm/skip be called swarm:skip too.
func newLabel(label api.Label) tracker.Label {
	names := slices.Compact([]string{label.Name, strings.Replace(label.Name, "/", ":", 1)})
	return tracker.Label{ID: strconv.FormatInt(label.ID, 10), Names: names}
}

// reader reads the issues of one repository, for one piece of work.
type reader struct {
	repo       api.Repository
	configured bool
	label      string
	writers    *api.Writers
	// allowed is filled in when it is first needed, if the config has none.
	allowed *[]string
}

func (t *Tracker) reader(name string) reader {
	repo := t.repository(name)
	return reader{
		repo: repo, configured: slices.Contains(t.opts.Repos, name), label: t.opts.Label, writers: repo.Writers(),
		allowed: new(t.opts.AllowedUsers),
	}
}

func issueCall(repo api.Repository, number int, below, verb string) api.Call {
	return repo.Call(fmt.Sprintf("/issues/%d%s", number, below), fmt.Sprintf("%s #%d", verb, number))
}

func (r reader) listCall() api.Call {
	return r.repo.Call("/issues?type=issues&state=open", "list the issues")
}

func (r reader) openIssues(ctx context.Context) ([]tracker.Issue, error) {
	listed, err := api.List[issueJSON](ctx, r.repo.Client, r.listCall())
	if err != nil {
		return nil, err
	}
	// A new issue makes another appear on two pages.
	slices.SortFunc(listed, func(a, b issueJSON) int { return cmp.Compare(a.Number, b.Number) })
	listed = slices.CompactFunc(listed, func(a, b issueJSON) bool { return a.Number == b.Number })
	var issues []tracker.Issue
	for _, found := range listed {
		issue, err := r.complete(ctx, found)
		if err != nil {
			return nil, err
		}
		issues = append(issues, issue)
	}
	return issues, nil
}

func (r reader) issue(ctx context.Context, number int) (issue tracker.Issue, exists bool, err error) {
	found, exists, err := r.find(ctx, number)
	if err != nil || !exists {
		return issue, false, err
	}
	issue, err = r.complete(ctx, found)
	return issue, true, err
}

func (r reader) find(ctx context.Context, number int) (found issueJSON, exists bool, err error) {
	found, err = api.Get[issueJSON](ctx, r.repo.Client, issueCall(r.repo, number, "", "read"))
	if !codehost.IsKind(err, codehost.NotFound) {
		return found, err == nil && found.Pull == nil, err
	}
	if !r.configured {
		return found, false, nil
	}
	// The answer is the same if the token has lost its access, which must cancel no task.
	_, err = api.ListStart[issueJSON](ctx, r.repo.Client, r.listCall(), 1)
	return found, false, err
}

// outline returns what is known of an issue without a further request.
func (r reader) outline(found issueJSON) tracker.Issue {
	issue := tracker.Issue{
		Key: keyOf(r.repo.Name, found.Number), Identifier: found.identifier(), URL: found.URL,
		Title: found.Title, Body: found.Body, Scope: r.repo.Name, Repository: api.Qualify(r.repo.Name),
		Uploads: r.uploads(found.Assets), Due: found.Due, CreatedAt: found.CreatedAt,
		Endorsement: &tracker.Endorsement{},
	}
	var assignees []string
	for _, user := range found.Assignees {
		assignees = append(assignees, user.Login)
	}
	issue.Assignee = strings.Join(slices.Sorted(slices.Values(assignees)), " ")
	for _, label := range found.Labels {
		issue.Labels = append(issue.Labels, newLabel(label))
	}
	switch {
	case found.State == stateClosed:
		issue.State, issue.Progress = stateClosed, runner.Closed
	case issue.HasLabel(labelInReview):
		issue.State, issue.Progress = labelInReview, runner.InReview
	case issue.HasLabel(labelInProgress):
		issue.State, issue.Progress = labelInProgress, runner.InProgress
	default:
		issue.State, issue.Progress = stateTodo, runner.Todo
	}
	if r.configured {
		issue.Targets = targets
	} else if issue.Progress != runner.Closed {
		issue.Progress = runner.NotReady
	}
	return issue
}

// complete reads the endorsement, comments and blockers of an issue, unless its state or labels already rule it out.
func (r reader) complete(ctx context.Context, found issueJSON) (tracker.Issue, error) {
	issue := r.outline(found)
	mayBeTaken := issue.Progress == runner.Todo || issue.Progress == runner.InProgress
	if !mayBeTaken || !issue.HasLabel(r.label) {
		return issue, nil
	}
	var err error
	issue.Endorsement, err = r.endorsement(ctx, found)
	if err != nil {
		return issue, err
	}
	issue.Comments, err = r.comments(ctx, found.Number)
	if err != nil {
		return issue, err
	}
	issue.Blockers, err = r.blockers(ctx, found.Number)
	return issue, err
}

func (r reader) comments(ctx context.Context, number int) ([]tracker.Comment, error) {
	listed, err := r.repo.Comments(ctx, number)
	if err != nil {
		return nil, err
	}
	var comments []tracker.Comment
	for _, said := range listed {
		author, err := r.actor(ctx, said.Author())
		if err != nil {
			return nil, err
		}
		body, id := marker.Cut(said.Body)
		comments = append(comments, tracker.Comment{
			ID: cmp.Or(id, strconv.FormatInt(said.ID, 10)), Author: author, Body: body,
			Uploads: r.uploads(said.Assets), CreatedAt: said.CreatedAt,
		})
	}
	return comments, nil
}

func (r reader) blockers(ctx context.Context, number int) ([]tracker.Blocker, error) {
	call := issueCall(r.repo, number, "/dependencies", "read the dependencies of")
	dependencies, err := api.List[issueJSON](ctx, r.repo.Client, call)
	if codehost.IsKind(err, codehost.NotFound) { // the repository has dependencies turned off
		return nil, nil
	}
	var blockers []tracker.Blocker
	for _, dependency := range dependencies {
		blockers = append(blockers, tracker.Blocker{
			Key: strings.ToLower(dependency.identifier()), Identifier: dependency.identifier(), Title: dependency.Title,
			State: dependency.State, Closed: dependency.State == stateClosed,
		})
	}
	slices.SortFunc(blockers, func(a, b tracker.Blocker) int { return cmp.Compare(a.Identifier, b.Identifier) })
	return blockers, err
}
