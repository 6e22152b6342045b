package web

import (
	"net/http"
	"strings"

	"github.com/openswarm/openswarm/internal/control/schedules"
	"github.com/openswarm/openswarm/pkg/task"
)

const byDashboard = "the dashboard"

func (s *server) addForms(mux *http.ServeMux) {
	mux.Handle("POST /tasks", withUpload(submit(func(r *http.Request) (task.Task, error) {
		wanted := taskIn(r)
		wanted.files = filesIn(r)
		return s.addTask(r.Context(), wanted)
	}, pageOf)))
	for _, name := range taskOrders {
		var next func(task.Task) string
		if name == "followup" { // which makes a new task
			next = pageOf
		}
		mux.Handle("POST /tasks/{id}/"+name, submit(func(r *http.Request) (task.Task, error) {
			return s.order(r, name, orderDetails{text: field(r, "text"), version: field(r, "version")}, byDashboard)
		}, next))
	}
	mux.Handle("POST /worktrees/{id}/remove", submit(s.removePublishedWorktree, nil))
	mux.Handle("POST /worktrees/{id}/keep-and-remove",
		submit(s.removeWorktree, func(task.Task) string { return "/worktrees" }))

	mux.Handle("POST /schedules", submit(func(r *http.Request) (schedules.Schedule, error) {
		return s.addSchedule(r.Context(), newSchedule{
			newTask: taskIn(r), Name: field(r, "name"), Cron: field(r, "cron"), Timezone: field(r, "timezone"),
		})
	}, nil))
	mux.Handle("POST /schedules/{name}/pause", submit(onSchedule(s, schedules.For(s.Control).PauseSchedule), nil))
	mux.Handle("POST /schedules/{name}/resume", submit(onSchedule(s, schedules.For(s.Control).ResumeSchedule), nil))
	mux.Handle("POST /schedules/{name}/remove", submit(onSchedule(s, schedules.For(s.Control).RemoveSchedule), nil))
	mux.Handle("POST /schedules/{name}/run", submit(onSchedule(s, schedules.For(s.Control).RunSchedule), nil))
}

func pageOf(t task.Task) string { return "/tasks/" + t.ID }

// field undoes the line endings that a browser gives a text area.
func field(r *http.Request, name string) string {
	return strings.TrimSpace(strings.ReplaceAll(r.PostForm.Get(name), "\r\n", "\n"))
}

func taskIn(r *http.Request) newTask {
	return newTask{Title: field(r, "title"), Body: field(r, "body"), Path: field(r, "path")}
}

// submit handles a form. The browser then goes to the address that next returns or,
// without that, stays. A failure is plain text, for the page's script to show beside the form.
func submit[Result any](act func(*http.Request) (Result, error), next func(Result) string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var result Result
		err := r.ParseForm()
		if err != nil {
			err = unreadable(err)
		} else {
			result, err = act(r)
		}
		switch {
		case err != nil:
			refuse(w, r, statusOf(err), err.Error())
		case next != nil:
			http.Redirect(w, r, next(result), http.StatusSeeOther)
		default:
			w.WriteHeader(http.StatusNoContent)
		}
	}
}
