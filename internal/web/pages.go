package web

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"slices"

	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/control"
	"github.com/openswarm/openswarm/internal/control/lessons"
	"github.com/openswarm/openswarm/internal/control/overview"
	"github.com/openswarm/openswarm/internal/control/schedules"
	"github.com/openswarm/openswarm/internal/control/spend"
	"github.com/openswarm/openswarm/internal/control/workflows"
	"github.com/openswarm/openswarm/pkg/agent"
	"github.com/openswarm/openswarm/pkg/task"
)

func (s *server) addPages(mux *http.ServeMux) {
	for pattern, read := range map[string]pageFunc{
		"/{$}": s.overviewPage,
		"/{unknown...}": func(*http.Request, bool) (page, error) {
			return page{}, &statusError{http.StatusNotFound, "there is no such page"}
		},
		"/history":                    s.historyPage,
		"/new":                        s.newTaskPage,
		"/cost":                       s.costPage,
		"/worktrees":                  s.worktreesPage,
		"/worktrees/{id}/remove":      s.removalPage,
		"/workflows":                  s.workflowsPage,
		"/evals":                      s.evalsPage,
		"/evals/{id}":                 s.evalPage,
		"/pulls":                      s.pullsPage,
		"/stats":                      s.statsPage,
		"/lessons":                    s.lessonsPage,
		"/lessons/{id}":               s.lessonPage,
		"/schedules":                  s.schedulesPage,
		"/tasks/{id}":                 s.timelinePage,
		"/tasks/{id}/diff":            s.diffPage,
		"/tasks/{id}/log":             s.logPage,
		"/tasks/{id}/prompts":         s.promptsPage,
		"/tasks/{id}/prompts/{stage}": s.promptsPage,
	} {
		mux.Handle("GET "+pattern, s.show(read))
	}
	mux.HandleFunc("GET /tasks/{id}/log/stream", s.streamLog)
}

type overviewView struct {
	overview.Overview
	Gauges []control.Limit
	// Pending counts the tasks that wait for anything but a person.
	Pending int
	// Approvals counts the tasks that await approval.
	Approvals  int
	Repos      control.Repos
	HasTracker bool
	// ProposedLessons counts the lessons that wait for a person.
	ProposedLessons int
}

func (s *server) overviewPage(r *http.Request, _ bool) (page, error) {
	o, err := overview.For(s.Control).Overview(r.Context())
	counts := o.Status.Counts
	view := overviewView{Overview: o, Pending: counts[task.Queued] + counts[task.Waiting], Approvals: counts[task.AwaitingApproval]}
	repos, reposErr := s.Control.Repos(r.Context())
	view.Repos, view.HasTracker = repos, s.has(config.KindTracker)
	// A project's own limits show once they come near.
	view.Gauges = slices.DeleteFunc(o.Limits.Limits, func(l control.Limit) bool {
		return (l.Project != "" || l.Name == "budget.perTaskTokens" || l.Name == "turbo.dailyCap") && l.Used < l.Limit/2
	})
	learnt, lessonsErr := lessons.For(s.Control).Lessons(r.Context(), "")
	view.ProposedLessons = len(learnt.In(lessons.Proposed))
	return page{template: "overview", Title: "Overview", Section: "/", View: view}, errors.Join(err, reposErr, lessonsErr)
}

// has reports whether a service of the kind is set up.
func (s *server) has(kind config.Kind) bool {
	return slices.ContainsFunc(s.Control.Config().ServicesOf(kind), config.Service.On)
}

type history struct {
	overview.TaskPage
	overview.Search
	Statuses []task.Status
	// Projects has the names to choose from.
	Projects []string
	// Older is the address of the next page, if there is one.
	Older string
}

func searchOf(r *http.Request) (overview.Search, error) {
	query := r.URL.Query()
	limit, err := number(r, "limit", 0)
	return overview.Search{
		Text: query.Get("q"), Status: task.Status(query.Get("status")), Project: query.Get("project"),
		Before: query.Get("before"), Limit: int(limit),
	}, err
}

func nextPage(r *http.Request, found overview.TaskPage) string {
	if found.Next == "" {
		return ""
	}
	query := r.URL.Query()
	query.Set("before", found.Next)
	return (&url.URL{Path: r.URL.Path, RawQuery: query.Encode()}).String()
}

func (s *server) historyPage(r *http.Request, _ bool) (page, error) {
	search, err := searchOf(r)
	if err != nil {
		return page{}, err
	}
	found, err := overview.For(s.Control).History(r.Context(), search)
	view := history{TaskPage: found, Search: search, Statuses: control.Statuses(), Older: nextPage(r, found)}
	for _, project := range s.Control.Config().AllowedProjects() {
		view.Projects = append(view.Projects, project.Name)
	}
	if search.Project != "" && !slices.Contains(view.Projects, search.Project) {
		view.Projects = append(view.Projects, search.Project)
	}
	return page{template: "history", Title: "History", Section: "/history", View: view}, err
}

// workChoices are what a form for new work offers.
type workChoices struct {
	Repos     control.Repos
	Workflows workflows.Workflows
}

func (s *server) workChoices(ctx context.Context) (workChoices, error) {
	repos, reposErr := s.Control.Repos(ctx)
	installed, err := workflows.For(s.Control).Workflows(ctx)
	return workChoices{Repos: repos, Workflows: installed}, errors.Join(reposErr, err)
}

func (s *server) newTaskPage(r *http.Request, live bool) (p page, err error) {
	p = page{template: "new", Title: "New task", Section: "/new"}
	if !live {
		p.View, err = s.workChoices(r.Context())
	}
	return p, err
}

// maxListedRuns bounds the runs on the page of workflows. History has the rest.
const maxListedRuns = 20

type workflowsView struct {
	workChoices
	Runs []task.Task
}

func (s *server) workflowsPage(r *http.Request, live bool) (page, error) {
	runs, err := workflows.For(s.Control).WorkflowRuns(r.Context())
	view := workflowsView{Runs: runs[:min(len(runs), maxListedRuns)]}
	if err == nil && !live {
		view.workChoices, err = s.workChoices(r.Context())
	}
	return page{template: "workflows", Title: "Workflows", Section: "/workflows", View: view}, err
}

type cost struct {
	spend.Spending
	Period  int
	Periods []int
	Chart   chart
	// PerMerge is the total, failures included, over the pull requests that were merged.
	PerMerge agent.Usage
}

func (s *server) costPage(r *http.Request, _ bool) (page, error) {
	view := cost{Periods: []int{7, 14, 30}}
	days, err := number(r, "days", int64(view.Periods[0]))
	view.Period = int(days)
	if err != nil || !slices.Contains(view.Periods, view.Period) {
		return page{}, &statusError{
			http.StatusBadRequest, "the period is 7, 14 or 30 days; `openswarm cost --since` takes any",
		}
	}
	view.Spending, err = spend.For(s.Control).Spending(r.Context(), view.Period, &s.pastDays)
	view.Chart, view.PerMerge = chartOf(view.Days), view.Total
	view.PerMerge.CostUSD /= float64(max(view.Merged, 1))
	return page{template: "cost", Title: "Cost", Section: "/cost", View: view}, err
}

type pullsView struct {
	All     control.Pulls
	HasHost bool
}

func (s *server) pullsPage(r *http.Request, _ bool) (page, error) {
	pulls, err := s.Control.Pulls(r.Context())
	view := pullsView{All: pulls, HasHost: s.has(config.KindCodeHost)}
	return page{template: "pulls", Title: "Pull requests", Section: "/pulls", View: view}, err
}

type schedulesView struct {
	workChoices
	All []schedules.Schedule
}

func (s *server) schedulesPage(r *http.Request, live bool) (page, error) {
	all, err := schedules.For(s.Control).Schedules(r.Context())
	view := schedulesView{All: all}
	if err == nil && !live {
		view.workChoices, err = s.workChoices(r.Context())
	}
	return page{template: "schedules", Title: "Schedules", Section: "/schedules", View: view}, err
}
