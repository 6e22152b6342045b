package web

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/openswarm/openswarm/internal/control"
	"github.com/openswarm/openswarm/internal/control/evals"
	"github.com/openswarm/openswarm/internal/control/lessons"
	"github.com/openswarm/openswarm/internal/control/logs"
	"github.com/openswarm/openswarm/internal/control/overview"
	"github.com/openswarm/openswarm/internal/control/schedules"
	"github.com/openswarm/openswarm/internal/control/spend"
	"github.com/openswarm/openswarm/internal/control/squads"
	"github.com/openswarm/openswarm/internal/control/stats"
	"github.com/openswarm/openswarm/internal/control/workflows"
	"github.com/openswarm/openswarm/internal/control/worktrees"
	"github.com/openswarm/openswarm/internal/squad"
	"github.com/openswarm/openswarm/pkg/task"
)

const (
	apiRoot = "/api/v1"
	byAPI   = "the API"
)

type apiError struct {
	Error string `json:"error"`
	// Actions are what can be done instead.
	Actions []task.Action `json:"actions,omitempty"`
}

type patch struct {
	Diff string `json:"diff"`
}

type report struct {
	HTML string `json:"html"`
}

// apiRoutes has each by its method and its path under apiRoot. openapi.yaml describes them.
func (s *server) apiRoutes() map[string]http.Handler {
	c := s.Control
	routes := map[string]http.Handler{
		"GET /openapi.yaml": http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Type", "application/yaml")
			http.ServeFileFS(w, r, files, "openapi.yaml")
		}),
		"GET /status":   listing(c.Status),
		"GET /limits":   listing(c.Limits),
		"GET /projects": listing(c.Repos),
		"POST /reload":  answer(s.reload),
		"POST /restart": respond(http.StatusAccepted, s.restart),
		"GET /pulls":    listing(c.Pulls),
		"POST /pulls/fix": answer(withBody(func(ctx context.Context, order pullOrder) (control.Pull, error) {
			return s.fixPull(ctx, order, byAPI)
		})),
		"GET /cost": answer(func(r *http.Request) (spend.Cost, error) {
			return spend.For(c).Cost(r.Context(), r.URL.Query().Get("since"), r.URL.Query().Get("by"))
		}),
		"GET /stats": answer(func(r *http.Request) (stats.Stats, error) {
			return stats.For(c).Stats(r.Context(), r.URL.Query().Get("since"), r.URL.Query().Get("project"))
		}),
		"GET /events": http.HandlerFunc(s.streamEvents),

		"GET /tasks":        http.HandlerFunc(s.listTasks),
		"POST /tasks":       create(s.onceForTask(withBody(s.addTask))),
		"POST /approve-all": answer(func(r *http.Request) ([]task.Task, error) { return c.ApproveAll(r.Context(), byAPI) }),
		"GET /tasks/{id}": aboutTask(s, func(r *http.Request, t task.Task) (control.Detail, error) {
			return c.Show(r.Context(), t.ID)
		}),
		"GET /tasks/{id}/why": answer(func(r *http.Request) (control.Explanation, error) {
			why, err := c.Why(r.Context(), r.PathValue("id"))
			return why, asNotFound(err)
		}),
		"GET /tasks/{id}/events": aboutTask(s, s.eventsOf),
		"GET /tasks/{id}/logs":   aboutTask(s, s.logOf),
		"GET /tasks/{id}/diff": aboutTask(s, func(r *http.Request, t task.Task) (patch, error) {
			diff, err := c.Diff(r.Context(), t.ID)
			return patch{Diff: diff}, err
		}),

		"GET /workflows": listing(workflows.For(c).Workflows),
		"POST /workflows/run": create(s.onceForTask(withBody(func(ctx context.Context, n newTask) (task.Task, error) {
			return s.runWorkflow(ctx, n, byAPI)
		}))),

		"GET /squads":      listing(squads.For(c).Squads),
		"GET /operations":  answer(s.listOperations),
		"POST /operations": create(s.onceForOperation(withBody(s.dispatch))),
		"GET /operations/{id}": answer(func(r *http.Request) (squad.Operation, error) {
			o, err := c.Operation(r.Context(), r.PathValue("id"))
			return o, asNotFound(err)
		}),
		"GET /operations/{id}/report": answer(func(r *http.Request) (report, error) {
			html, err := squads.For(c).Report(r.Context(), r.PathValue("id"))
			return report{HTML: html}, asNotFound(err)
		}),

		"GET /lessons": answer(func(r *http.Request) (lessons.Lessons, error) {
			return lessons.For(c).Lessons(r.Context(), r.URL.Query().Get("project"))
		}),
		"GET /lessons/export": answer(func(r *http.Request) (lessons.Export, error) {
			return lessons.For(c).Export(r.Context(), r.URL.Query().Get("project"))
		}),
		"POST /lessons/{id}/accept": answer(s.acceptLesson(byAPI)),
		"PATCH /lessons/{id}":       answer(s.onLesson(s.editLessonByJSON)),
		"DELETE /lessons/{id}":      answer(s.onLesson(s.removeLesson)),

		"GET /evals":              listing(evals.For(c).List),
		"GET /evals/{id}":         answer(s.evalReport),
		"POST /evals/{id}/cancel": answer(s.cancelEval(byAPI)),

		"GET /worktrees":         listing(worktrees.For(c).Worktrees),
		"DELETE /worktrees/{id}": answer(s.removeWorktree),

		"GET /schedules":                listing(schedules.For(c).Schedules),
		"POST /schedules":               create(withBody(s.addSchedule)),
		"DELETE /schedules/{name}":      answer(onSchedule(s, schedules.For(c).RemoveSchedule)),
		"POST /schedules/{name}/pause":  answer(onSchedule(s, schedules.For(c).PauseSchedule)),
		"POST /schedules/{name}/resume": answer(onSchedule(s, schedules.For(c).ResumeSchedule)),
		"POST /schedules/{name}/run":    answer(s.onceForTask(onSchedule(s, schedules.For(c).RunSchedule))),
	}
	for path, set := range switchOrders {
		routes["POST "+path] = answer(withBody(func(ctx context.Context, details switches) (control.Status, error) {
			return set(ctx, c, details)
		}))
	}
	for _, verb := range taskOrders {
		routes["POST /tasks/{id}/"+string(verb)] = answer(s.onceForTask(func(r *http.Request) (task.Task, error) {
			details, err := readOrder(r, verb)
			if err != nil {
				return task.Task{}, err
			}
			return s.order(r, verb, details, byAPI)
		}))
	}
	return routes
}

// readOrder takes only the fields that the order has a use for.
func readOrder(r *http.Request, verb task.Verb) (orderDetails, error) {
	switch verb {
	case task.Resume:
		body, err := readJSON[struct {
			Answer   string `json:"answer"`
			Question int    `json:"question"`
		}](r)
		return orderDetails{text: body.Answer, question: body.Question}, err
	case task.Steer, task.FollowUp, task.Submit:
		body, err := readJSON[struct {
			Text string `json:"text"`
		}](r)
		return orderDetails{text: body.Text}, err
	default:
		_, err := readJSON[struct{}](r)
		return orderDetails{}, err
	}
}

func (s *server) addAPI(mux *http.ServeMux) {
	for route, handler := range s.apiRoutes() {
		mux.Handle(strings.Replace(route, " ", " "+apiRoot, 1), handler)
	}
	for _, method := range []string{
		http.MethodGet, http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete,
	} {
		mux.HandleFunc(method+" "+apiRoot+"/", func(w http.ResponseWriter, r *http.Request) {
			refuse(w, r, http.StatusNotFound,
				"there is no such route for this method; "+apiRoot+"/openapi.yaml lists them")
		})
	}
}

func (s *server) listTasks(w http.ResponseWriter, r *http.Request) {
	answer(func(r *http.Request) ([]task.Task, error) {
		search, err := searchOf(r)
		if err != nil {
			return nil, err
		}
		found, err := overview.For(s.Control).History(r.Context(), search)
		if next := nextPage(r, found); next != "" {
			w.Header().Set("Link", "<"+next+`>; rel="next"`)
		}
		return found.Tasks, err
	})(w, r)
}

func (s *server) eventsOf(r *http.Request, t task.Task) ([]task.Event, error) {
	after, err := number(r, "after", 0)
	if err != nil {
		return nil, err
	}
	return overview.For(s.Control).EventsOf(r.Context(), t.ID, after)
}

func (s *server) logOf(r *http.Request, t task.Task) (logs.LogPart, error) {
	switch offset, err := number(r, "offset", -1); {
	case err != nil:
		return logs.LogPart{}, err
	case offset < 0:
		return logs.For(s.Control).LogUntil(r.Context(), t, 0)
	default:
		return logs.For(s.Control).LogFrom(r.Context(), t, offset)
	}
}

// streamEvents sends each event once and in order, also over a new connection.
func (s *server) streamEvents(w http.ResponseWriter, r *http.Request) {
	after, err := overview.For(s.Control).LastEventID(r.Context())
	if err == nil {
		after, err = resumePoint(r, "after", after)
	}
	if err != nil {
		refuseFor(w, r, err)
		return
	}
	var caughtUp *moment
	s.stream(w, r, func(out *stream) (time.Duration, error) {
		now, err := s.moments.now(r.Context())
		if err != nil || now == caughtUp {
			return lookInterval, err
		}
		if caughtUp == nil { // a client that is cut off before its first event must know where it was
			out.write("id: " + strconv.FormatInt(after, 10) + "\n\n")
		}
		events, err := overview.For(s.Control).NextEvents(r.Context(), after)
		for _, event := range events {
			after = event.ID
			send(out, strconv.FormatInt(after, 10), event)
		}
		if len(events) == 0 {
			caughtUp = now
		}
		return 0, err
	})
}

func writeJSON[Body any](w http.ResponseWriter, status int, body Body) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // the client has gone
}

// readJSON takes an empty body for an empty object.
func readJSON[Body any](r *http.Request) (body Body, _ error) {
	decoder := json.NewDecoder(r.Body)
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&body); err != nil && !errors.Is(err, io.EOF) {
		return body, unreadable(err)
	}
	if decoder.More() {
		return body, &statusError{
			http.StatusBadRequest, "the request's body goes on after its object; send one in each request",
		}
	}
	return body, nil
}

func respond[Result any](status int, act func(*http.Request) (Result, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if result, err := act(r); err != nil {
			refuseFor(w, r, err)
		} else {
			writeJSON(w, status, result)
		}
	}
}

func answer[Result any](act func(*http.Request) (Result, error)) http.HandlerFunc {
	return respond(http.StatusOK, act)
}

func listing[Result any](read func(context.Context) (Result, error)) http.HandlerFunc {
	return answer(func(r *http.Request) (Result, error) { return read(r.Context()) })
}

func create[Result any](act func(*http.Request) (Result, error)) http.HandlerFunc {
	return respond(http.StatusCreated, act)
}

func withBody[Body, Result any](act func(context.Context, Body) (Result, error)) func(*http.Request) (Result, error) {
	return func(r *http.Request) (none Result, _ error) {
		body, err := readJSON[Body](r)
		if err != nil {
			return none, err
		}
		return act(r.Context(), body)
	}
}

func aboutTask[Result any](s *server, read func(*http.Request, task.Task) (Result, error)) http.HandlerFunc {
	return answer(func(r *http.Request) (none Result, _ error) {
		t, err := s.task(r)
		if err != nil {
			return none, err
		}
		return read(r, t)
	})
}
