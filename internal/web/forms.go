package web

import (
	"context"
	"net/http"
	"strconv"
	"strings"

	"github.com/openswarm/openswarm/internal/control"
	"github.com/openswarm/openswarm/internal/control/lessons"
	"github.com/openswarm/openswarm/internal/control/schedules"
	"github.com/openswarm/openswarm/internal/squad"
	"github.com/openswarm/openswarm/pkg/task"
)

const byDashboard = "the dashboard"

func (s *server) addForms(mux *http.ServeMux) {
	for route, handler := range s.formRoutes() {
		mux.Handle("POST "+route, handler)
	}
}

// formRoutes has what each form does, by its path.
func (s *server) formRoutes() map[string]http.Handler {
	all := schedules.For(s.Control)
	routes := map[string]http.Handler{
		"/tasks": withUpload(goTo(pageOf, s.onceForTask(func(r *http.Request) (task.Task, error) {
			return s.addTask(r.Context(), taskIn(r))
		}))),
		"/workflows/run": withUpload(goTo(pageOf, s.onceForTask(func(r *http.Request) (task.Task, error) {
			return s.runWorkflow(r.Context(), taskIn(r), byDashboard)
		}))),
		"/operations": goTo(pageOfOperation, s.onceForOperation(func(r *http.Request) (squad.Operation, error) {
			return s.dispatch(r.Context(), operationIn(r))
		})),
		"/approve-all": stay(s, func(r *http.Request) ([]task.Task, error) {
			return s.Control.ApproveAll(r.Context(), byDashboard)
		}),
		"/pulls/fix": stay(s, func(r *http.Request) (control.Pull, error) {
			return s.fixPull(r.Context(), pullOrder{Pull: field(r, "pull")}, byDashboard)
		}),
		"/evals/{id}/cancel": stay(s, s.cancelEval(byDashboard)),
		"/reload":            stay(s, s.reload),
		"/restart":           stay(s, s.restart),

		"/worktrees/{id}/remove":          stay(s, s.removePublishedWorktree),
		"/worktrees/{id}/keep-and-remove": goTo(func(task.Task) string { return "/worktrees" }, s.removeWorktree),

		"/lessons/{id}/accept": stay(s, s.acceptLesson(byDashboard)),
		"/lessons/{id}/edit":   goTo(func(lessons.Lesson) string { return "/lessons" }, s.onLesson(s.editLessonByForm)),
		"/lessons/{id}/remove": stay(s, s.onLesson(s.removeLesson)),

		"/schedules": stay(s, func(r *http.Request) (schedules.Schedule, error) {
			return s.addSchedule(r.Context(), newSchedule{
				newTask: taskIn(r), Name: field(r, "name"), Cron: field(r, "cron"), Timezone: field(r, "timezone"),
			})
		}),
		"/schedules/{name}/pause":  stay(s, onSchedule(s, all.PauseSchedule)),
		"/schedules/{name}/resume": stay(s, onSchedule(s, all.ResumeSchedule)),
		"/schedules/{name}/remove": stay(s, onSchedule(s, all.RemoveSchedule)),
		"/schedules/{name}/run":    stay(s, onSchedule(s, all.RunSchedule)),
	}
	for path, set := range switchOrders {
		routes[path] = stay(s, func(r *http.Request) (control.Status, error) {
			details := switches{Schedule: field(r, "schedule"), Pair: field(r, "pair") != "", Project: field(r, "project")}
			return set(r.Context(), s.Control, details)
		})
	}
	for _, verb := range taskOrders {
		order := func(r *http.Request) (task.Task, error) { return s.order(r, verb, detailsIn(r, verb), byDashboard) }
		routes["/tasks/{id}/"+string(verb)] = stay(s, order)
		if verb == task.FollowUp { // which makes a new task
			routes["/tasks/{id}/"+string(verb)] = goTo(pageOf, s.onceForTask(order))
		}
	}
	return routes
}

func pageOf(t task.Task) string { return "/tasks/" + t.ID }

func pageOfOperation(o squad.Operation) string { return "/operations/" + o.ID }

// field returns a value of the form or of its address, without the line endings that a browser gives a text area.
func field(r *http.Request, name string) string {
	return strings.TrimSpace(strings.ReplaceAll(r.Form.Get(name), "\r\n", "\n"))
}

func taskIn(r *http.Request) newTask {
	return newTask{
		Title: field(r, "title"), Body: field(r, "body"), Path: field(r, "path"), Workflow: field(r, "workflow"),
		files: filesIn(r),
	}
}

func operationIn(r *http.Request) newOperation {
	return newOperation{
		Brief: field(r, "brief"), Details: field(r, "details"), Squad: field(r, "squad"), Project: field(r, "project"),
	}
}

// detailsIn reads a task's form. Its version is the number of a question, or else that of a text.
func detailsIn(r *http.Request, verb task.Verb) orderDetails {
	details := orderDetails{text: field(r, "text"), version: field(r, "version")}
	if verb == task.Resume {
		details.question, _ = strconv.Atoi(details.version) // without one, the engine goes by who has answered last
	}
	return details
}

// stay handles a form after which the browser stays on its page.
func stay[Result any](s *server, act func(*http.Request) (Result, error)) http.HandlerFunc {
	nothing := func(context.Context, string) (none Result, _ error) { return none, nil }
	return goTo(func(Result) string { return "" }, once(s, act, nothing))
}

// goTo handles a form. The browser then goes to the address that next returns, if it returns one.
// A failure is plain text, for the page's script to show beside the form.
func goTo[Result any](next func(Result) string, act func(*http.Request) (Result, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if err := r.ParseForm(); err != nil {
			refuseFor(w, r, unreadable(err))
			return
		}
		switch result, err := act(r); {
		case err != nil:
			refuseFor(w, r, err)
		case next(result) != "":
			http.Redirect(w, r, next(result), http.StatusSeeOther)
		default:
			w.WriteHeader(http.StatusNoContent)
		}
	}
}
