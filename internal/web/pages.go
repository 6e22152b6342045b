package web

import (
	"errors"
	"net/http"
	"net/url"
	"slices"

	"github.com/openswarm/openswarm/internal/control"
	"github.com/openswarm/openswarm/internal/control/overview"
	"github.com/openswarm/openswarm/internal/control/schedules"
	"github.com/openswarm/openswarm/internal/control/spend"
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
		"/pulls":                      s.pullsPage,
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
}

func (s *server) overviewPage(r *http.Request, _ bool) (page, error) {
	o, err := overview.For(s.Control).Overview(r.Context())
	counts := o.Status.Counts
	view := overviewView{Overview: o, Pending: counts[task.Queued] + counts[task.Waiting]}
	// A project's own limits show once they come near.
	view.Gauges = slices.DeleteFunc(o.Limits.Limits, func(l control.Limit) bool {
		return (l.Project != "" || l.Name == "budget.perTaskTokens" || l.Name == "turbo.dailyCap") && l.Used < l.Limit/2
	})
	return page{template: "overview", Title: "Overview", Section: "/", View: view}, err
}

type history struct {
	overview.TaskPage
	overview.Search
	Statuses []task.Status
	// Older is the address of the next page, if there is one.
	Older string
}

func searchOf(r *http.Request) (overview.Search, error) {
	query := r.URL.Query()
	limit, err := number(r, "limit", 0)
	return overview.Search{
		Text: query.Get("q"), Status: task.Status(query.Get("status")), Before: query.Get("before"), Limit: int(limit),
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
	return page{template: "history", Title: "History", Section: "/history", View: view}, err
}

func (s *server) newTaskPage(r *http.Request, _ bool) (page, error) {
	repos, err := s.Control.Repos(r.Context())
	return page{template: "new", Title: "New task", Section: "/new", View: repos}, err
}

type cost struct {
	spend.Spending
	Period  int
	Periods []int
	Chart   []column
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
	view.Chart, view.PerMerge = columns(view.Days), view.Total
	view.PerMerge.CostUSD /= float64(max(view.Merged, 1))
	return page{template: "cost", Title: "Cost", Section: "/cost", View: view}, err
}

func (s *server) pullsPage(r *http.Request, _ bool) (page, error) {
	pulls, err := s.Control.Pulls(r.Context())
	return page{template: "pulls", Title: "Pull requests", Section: "/pulls", View: pulls}, err
}

type schedulesView struct {
	All   []schedules.Schedule
	Repos control.Repos
}

func (s *server) schedulesPage(r *http.Request, _ bool) (page, error) {
	all, err := schedules.For(s.Control).Schedules(r.Context())
	repos, reposErr := s.Control.Repos(r.Context())
	return page{
		template: "schedules", Title: "Schedules", Section: "/schedules", View: schedulesView{All: all, Repos: repos},
	}, errors.Join(err, reposErr)
}
