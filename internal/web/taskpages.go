package web

import (
	"cmp"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/openswarm/openswarm/internal/control"
	"github.com/openswarm/openswarm/internal/control/logs"
	"github.com/openswarm/openswarm/internal/control/overview"
	"github.com/openswarm/openswarm/internal/lazyregexp"
	"github.com/openswarm/openswarm/internal/tasklog"
	"github.com/openswarm/openswarm/pkg/task"
)

const (
	// maxSteps bounds a timeline, and maxOutputs the latest steps in it that show their output.
	maxSteps, maxOutputs = 300, 10
	maxSearchLength      = 200
)

// taskView is what the tabs of a task show. Each fills in only its own part.
type taskView struct {
	overview.Progress
	Tab string

	Steps []step
	// Earlier counts the steps that are left out.
	Earlier int

	Diff []fileDiff
	// Problem says why there is no diff.
	Problem string

	// Prompted are the stages that sent a prompt. Chosen is the id of one of them, and Prompt is what it sent.
	Prompted []overview.Step
	Chosen   int64
	Prompt   string

	Log logView
}

type step struct {
	overview.Step
	// Active says that it is in progress.
	Active    bool
	HasPrompt bool
	Output    string
}

type logView struct {
	logs.LogPart
	// Follows says that the part is the log's end.
	Follows bool
	Query   string
	Matches []logs.LogMatch
	Count   int
}

func (s *server) taskPage(r *http.Request, tab string, fill func(*taskView) error) (page, error) {
	t, err := s.task(r)
	if err != nil {
		return page{}, err
	}
	view := taskView{Tab: tab}
	view.Progress, err = overview.For(s.Control).Progress(r.Context(), t.ID)
	if err == nil {
		err = fill(&view)
	}
	return page{template: "task", Title: control.Headline(t), View: view}, err
}

func (s *server) timelinePage(r *http.Request, _ bool) (page, error) {
	return s.taskPage(r, "timeline", func(view *taskView) error {
		view.Earlier = max(len(view.Timeline)-maxSteps, 0)
		outputs, latest := 0, true
		for _, done := range slices.Backward(view.Timeline[view.Earlier:]) {
			shown := step{Step: done}
			if done.IsStage() {
				shown.Active, latest = latest && done.EndedAt.IsZero() && view.Status == task.Running, false
				shown.HasPrompt = overview.For(s.Control).HasRecord(r.Context(), done.Event, tasklog.Prompt)
			}
			if done.IsStage() && outputs < maxOutputs {
				shown.Output = strings.TrimSpace(
					plain(overview.For(s.Control).Record(r.Context(), done.Event, tasklog.Output)))
				if shown.Output != "" {
					outputs++
				}
			}
			view.Steps = append(view.Steps, shown)
		}
		slices.Reverse(view.Steps)
		return nil
	})
}

func (s *server) diffPage(r *http.Request, _ bool) (page, error) {
	return s.taskPage(r, "diff", func(view *taskView) (err error) {
		view.Diff, err = s.diffs.of(view.ID+view.Change, func() (string, error) {
			return s.Control.Diff(r.Context(), view.ID)
		})
		if statusOf(err) == http.StatusConflict {
			view.Problem, err = sentence(err.Error()), nil
		}
		return err
	})
}

func (s *server) promptsPage(r *http.Request, _ bool) (page, error) {
	return s.taskPage(r, "prompts", func(view *taskView) error {
		for _, stage := range view.Timeline[max(len(view.Timeline)-maxSteps, 0):] {
			if !stage.IsStage() || !overview.For(s.Control).HasRecord(r.Context(), stage.Event, tasklog.Prompt) {
				continue
			}
			view.Prompted = append(view.Prompted, stage)
			wanted := r.PathValue("stage")
			if view.Chosen == 0 && (wanted == "" || wanted == strconv.FormatInt(stage.ID, 10)) {
				view.Chosen, view.Prompt = stage.ID, overview.For(s.Control).Record(r.Context(), stage.Event,
					tasklog.Prompt)
			}
		}
		return nil
	})
}

func (s *server) logPage(r *http.Request, live bool) (page, error) {
	return s.taskPage(r, "log", func(view *taskView) error {
		log := &view.Log
		end, err := number(r, "end", 0)
		log.Query = r.URL.Query().Get("q")
		switch {
		case live || err != nil:
		case utf8.RuneCountInString(log.Query) > maxSearchLength:
			err = &statusError{http.StatusBadRequest, "a search has up to 200 characters; shorten it"}
		case log.Query != "":
			log.Matches, log.Count, err = logs.For(s.Control).SearchLog(r.Context(), view.Task, log.Query)
		default:
			log.LogPart, err = logs.For(s.Control).LogUntil(r.Context(), view.Task, end)
			log.Follows = end == 0 || end >= log.Size
		}
		return err
	})
}

// streamLog sends a log from an offset, which is also each event's id.
func (s *server) streamLog(w http.ResponseWriter, r *http.Request) {
	t, taskErr := s.task(r)
	offset, err := resumePoint(r, "offset", 0)
	err = cmp.Or(taskErr, err)
	if err != nil {
		refuseFor(w, r, err)
		return
	}
	t.Status = task.Running // so that a line that is being written waits for its end
	s.stream(w, r, func(out *stream) (time.Duration, error) {
		part, err := logs.For(s.Control).LogFrom(r.Context(), t, offset)
		offset = part.Next
		if part.Text != "" {
			send(out, strconv.FormatInt(offset, 10), plain(part.Text))
		}
		return lookInterval, err
	})
}

var terminalCode = lazyregexp.New(`\x1b(\[[0-9;?]*[A-Za-z]|\][^\a\x1b\n]*(\a|\x1b\\))`)

// plain takes out the codes that a program wrote for a terminal.
func plain(output string) string {
	return strings.ToValidUTF8(terminalCode().ReplaceAllString(output, ""), "\uFFFD")
}
