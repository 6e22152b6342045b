package overview

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/control"
	"github.com/openswarm/openswarm/internal/engine"
	"github.com/openswarm/openswarm/internal/lazyregexp"
	"github.com/openswarm/openswarm/internal/operation"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/internal/tasklog"
	"github.com/openswarm/openswarm/internal/workflow"
	"github.com/openswarm/openswarm/pkg/task"
)

const stageWorker = "worker"

var iterationPrefix = lazyregexp.New(`^iteration \d+: `)

// Progress is a task together with its history and its current position.
type Progress struct {
	control.Detail
	// Version is as in [Request].
	Version string
	// MayBeTakenOver says that the task has work which a person can get as a branch.
	MayBeTakenOver bool
	// Change is a value that changes whenever the task's diff does.
	Change string
	// Track has the main stages in their order, and Position is the task's place on it.
	Track    []string
	Position int
	// Iteration counts the Worker's turns. Model is the latest call's model, or else that call's adapter.
	Iteration int
	Model     string
	// StartedAt is when the latest run began.
	StartedAt time.Time
	Timeline  []Step
}

// Step is a stage, or something else that happened to a task.
type Step struct {
	// Event is the event that began the step. For a stage, its Text says how the stage ended.
	task.Event
	// EndedAt is zero for a stage that has not ended, or was cut short.
	EndedAt time.Time
	// Iteration is set for a turn of the Worker, and for the work of subtasks.
	Iteration int
	// Setback marks a stage after which the work went back to the Worker, or to a step of its workflow.
	Setback bool
	// Remarks are what the stage had to add, such as the Reviewer's feedback.
	Remarks []task.Event
}

// IsStage reports whether the step is the start of a stage.
func (s Step) IsStage() bool { return s.Kind == task.EventStageStarted }

// Progress returns how far a task has come.
func (s Service) Progress(ctx context.Context, id string) (Progress, error) {
	t, err := s.core.Find(ctx, id)
	if err != nil {
		return Progress{}, err
	}
	detail, detailErr := s.core.Show(ctx, t.ID)
	calls, callsErr := s.core.Store().AgentCalls(ctx, t.ID)
	p := Progress{
		Detail: detail, Version: engine.VersionOf(&t), StartedAt: t.Progress.RunStartedAt,
		Timeline: timeline(detail.Events), MayBeTakenOver: s.core.Engine().CheckTakeOver(&t) == nil,
	}
	p.Change = t.Progress.BaseTree + t.Progress.Tree
	if len(calls) > 0 {
		p.Model = cmp.Or(calls[len(calls)-1].Model, calls[len(calls)-1].Adapter)
	}
	for _, step := range p.Timeline {
		p.Iteration = max(p.Iteration, step.Iteration)
	}
	settings, settingsErr := s.core.Store().Settings(ctx)
	p.Track, p.Position = s.track(&t, settings)
	if detail.Run != nil {
		p.Track, p.Iteration = detail.Run.Track(), 0
		p.Position = max(slices.Index(p.Track, t.Stage), 0)
	}
	return p, errors.Join(detailErr, callsErr, settingsErr)
}

func timeline(events []task.Event) (steps []Step) {
	latest, turns := -1, 0
	for _, event := range events {
		if inStage := event.Kind == task.EventStageFinished || event.Kind == task.EventFeedback; inStage && latest < 0 {
			continue // its stage was pruned
		}
		switch event.Kind {
		case task.EventStageStarted:
			step := Step{Event: event}
			if event.Stage == stageWorker || event.Stage == "combined" { // the work of subtasks counts as one
				step.Iteration = turns + 1
			}
			backToWorker := event.Stage == stageWorker || event.Stage == "baseline" // as stored events may have it
			if latest >= 0 && backToWorker &&
				slices.Contains([]string{"checks", "reviewer", "tester", "proof"}, steps[latest].Stage) {
				steps[latest].Setback = true
			}
			latest, steps = len(steps), append(steps, step)
		case task.EventStageFinished:
			step := &steps[latest]
			step.EndedAt, step.Text, turns = event.Time, iterationPrefix().ReplaceAllString(event.Text, ""), max(turns,
				step.Iteration)
			step.Setback = workflow.IsSetback(event.Text)
		case task.EventFeedback:
			steps[latest].Remarks = append(steps[latest].Remarks, event)
		case task.EventStarted, task.EventApprovalRequested: // the first stage and the status say the same
		default:
			steps = append(steps, Step{Event: event})
		}
	}
	return steps
}

// mainStage returns the main stage that a lesser stage is part of.
func mainStage(stage string) string {
	return cmp.Or(map[string]string{
		"prepare": "setup", "preflight": "setup", "scout": "setup", "combine": stageWorker, "combined": stageWorker,
		"guards":   stageWorker,
		"baseline": "tester", "docs-tester": "documenter",
	}[stage], stage)
}

func (s Service) track(t *store.Task, settings store.Settings) (track []string, position int) {
	if t.Source == task.FromOperation {
		return operation.Track(t.Stage)
	}
	cfg, current := s.core.Config(), mainStage(t.Stage)
	roles, isNew := cfg.ResolveRoles(cfg.ProjectAt(t.Path), config.Choice{}), t.Source != task.FromPullRequest
	for _, stage := range []struct {
		name     string
		expected bool
	}{
		{"setup", true},
		{"draft", roles.Draft.Enabled && isNew},
		{"planner", false},
		{stageWorker, true},
		{"checks", false},
		{"reviewer", settings.PairMode.Or(roles.Reviewer.Enabled)},
		{"tester", roles.Tester.Enabled},
		{"proof", false},
		{"documenter", roles.Documenter.Enabled && isNew},
		{"publish", true},
	} {
		if stage.expected || stage.name == current {
			track = append(track, stage.name)
		}
	}
	return track, slices.Index(track, current)
}

// HasRecord reports whether a stage has kept a record.
func (s Service) HasRecord(ctx context.Context, stage task.Event, record tasklog.Record) bool {
	return s.core.Engine().Logs.HasRecord(ctx, stage, record)
}

// Record returns a record that a stage has kept, or "".
func (s Service) Record(ctx context.Context, stage task.Event, record tasklog.Record) string {
	return s.core.Engine().Logs.Record(ctx, stage, record)
}
