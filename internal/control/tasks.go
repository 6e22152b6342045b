package control

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/openswarm/openswarm/internal/conversation"
	"github.com/openswarm/openswarm/internal/egress"
	"github.com/openswarm/openswarm/internal/engine"
	"github.com/openswarm/openswarm/internal/proc"
	"github.com/openswarm/openswarm/internal/redact"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/internal/workspace"
	"github.com/openswarm/openswarm/pkg/agent"
	"github.com/openswarm/openswarm/pkg/task"
)

const maxDiffBytes = 64 << 20

// View returns the task as people see it.
// A task whose node has died is not running, though no other node may have noticed yet.
func (s *Service) View(t store.Task) task.Task {
	if t.Status == task.Running && !s.engine.Cluster.Alive(t.Node) {
		t.Status, t.Reason = task.Queued, engine.InterruptedReason(t.Stage)
	}
	return t.Task
}

// Views is [Service.View] for each of the tasks.
func (s *Service) Views(tasks []store.Task) []task.Task {
	views := make([]task.Task, len(tasks))
	for i, t := range tasks {
		views[i] = s.View(t)
	}
	return views
}

// Find returns the task with an id. It also takes a number alone, as Antfarm's users name a run.
// A command that changes a task goes by [engine.LookUpTask], which refuses a number that might mean an issue.
func (s *Service) Find(ctx context.Context, id string) (store.Task, error) {
	t, err := s.store.Task(ctx, id)
	if errors.Is(err, store.ErrNotFound) {
		t, err = s.store.Task(ctx, "T"+strings.TrimPrefix(id, "#"))
	}
	if errors.Is(err, store.ErrNotFound) {
		return t, engine.UnknownTask(id)
	}
	return t, err
}

// Task returns one task.
func (s *Service) Task(ctx context.Context, id string) (task.Task, error) {
	t, err := s.Find(ctx, id)
	return s.View(t), err
}

// Tasks returns every task, oldest first.
func (s *Service) Tasks(ctx context.Context) ([]task.Task, error) {
	tasks, err := s.store.Tasks(ctx)
	tasks = slices.DeleteFunc(tasks, func(t store.Task) bool { return t.IsReplay() })
	return s.Views(tasks), err
}

// Text returns what a task asks for.
func (s *Service) Text(ctx context.Context, id string) (task.Text, error) {
	t, err := s.Find(ctx, id)
	if err != nil {
		return task.Text{}, err
	}
	return s.store.Text(ctx, t.ID)
}

// Detail is a task with its text and history.
type Detail struct {
	task.Task
	Body     string         `json:"body"`
	Comments []task.Comment `json:"comments,omitempty"`
	// Attachments are the task's own, without any that it inherits.
	Attachments []task.Attachment `json:"attachments,omitempty"`
	Background  task.Background   `json:"background,omitzero"`
	Outsiders   task.Outsiders    `json:"outsiders,omitzero"`
	// Held has the comments on the task's issue that wait for approval, as the agents would get them.
	Held string `json:"held,omitempty"`
	// Worktree is empty until the task has one, once it has been removed, and while it is on another machine.
	Worktree   string      `json:"worktree,omitempty"`
	BaseCommit string      `json:"baseCommit,omitempty"`
	Subtasks   []task.Task `json:"subtasks,omitempty"`
	// Base is the branch that was asked for, After has the task's blockers, and Follows is the task that it follows up.
	Base    string   `json:"base,omitempty"`
	After   []string `json:"after,omitempty"`
	Follows string   `json:"follows,omitempty"`
	// Run is set if the task follows a workflow.
	Run *WorkflowRun `json:"run,omitempty"`
	// Usage includes the usage of Subtasks.
	Usage  agent.Usage  `json:"usage"`
	Events []task.Event `json:"events"`

	// KeptWork is the shell command that fetches the work that was saved from its worktree on this machine, if any.
	KeptWork string `json:"keptWork,omitempty"`
	// TakenOverAs is the branch that a person has been given, for as long as it can be submitted.
	TakenOverAs string `json:"takenOverAs,omitempty"`
	// RefusedHosts are the hosts that the sandbox has kept from the task's processes, as entries for sandbox.allow.
	RefusedHosts []string `json:"refusedHosts,omitempty"`
	// WasPublishing says that the task has begun to write to its code host, and has not succeeded.
	WasPublishing bool `json:"wasPublishing,omitempty"`
}

// Asked returns the task's text, without its title.
func (d Detail) Asked() task.Text {
	return task.Text{
		Body: d.Body, Comments: d.Comments, Attachments: d.Attachments, Background: d.Background, Outsiders: d.Outsiders,
	}
}

// AllowLine returns the line of the config that opens the refused hosts.
func (d Detail) AllowLine() string { return egress.ConfigLine(d.RefusedHosts) }

// Show returns all that is known about a task.
func (s *Service) Show(ctx context.Context, id string) (Detail, error) {
	t, err := s.Find(ctx, id)
	if err != nil {
		return Detail{}, err
	}
	text, textErr := s.store.Text(ctx, t.ID)
	calls, callsErr := s.store.AgentCalls(ctx, t.ID)
	events, eventsErr := s.store.EventsOf(ctx, t.ID, 0)
	subtasks, subtasksErr := s.store.Subtasks(ctx, t.ID)
	run, runErr := s.runOf(ctx, &t)
	detail := Detail{
		Task: s.View(t), Run: run, Subtasks: s.Views(subtasks), Body: text.Body, Comments: text.Comments,
		Attachments: text.Attachments, BaseCommit: t.Progress.BaseCommit, Usage: store.TotalUsage(calls), Events: events,
		WasPublishing: t.Progress.Publication != nil, KeptWork: s.WorktreeOf(t).SalvageCommand(),
		RefusedHosts: t.Progress.RefusedHosts, Base: t.Options.Base, After: t.Options.After, Follows: t.Options.Follows,
		Background: text.Background, Outsiders: text.Outsiders, Held: conversation.Words(t.Conversation.Held),
	}
	if t.Status != task.Succeeded && t.Progress.Takeover.IsCurrent() {
		detail.TakenOverAs = t.Progress.Takeover.Branch
	}
	files, filesErr := s.store.SnapshotLocation(ctx, t.ID)
	worktree := s.WorktreeOf(t)
	if detail.BaseCommit != "" && worktree.HasFiles() && cmp.Or(files.Site, s.store.Site()) == s.store.Site() {
		detail.Worktree = worktree.Dir
	}
	return detail, errors.Join(textErr, callsErr, eventsErr, subtasksErr, runErr, filesErr)
}

// Diff returns a task's change as of its last stage, without the middle if it is over maxDiffBytes.
// It is empty if there is none.
func (s *Service) Diff(ctx context.Context, id string) (string, error) {
	if o, err := s.Operation(ctx, id); err == nil {
		return "", Refuse("%s is an operation, which has a report in place of a change; "+
			"`openswarm squad report %[1]s` prints it", o.ID)
	}
	t, err := s.Find(ctx, id)
	if err != nil || t.Progress.BaseTree == "" || t.Progress.Tree == "" {
		return "", err
	}
	files, err := s.store.SnapshotLocation(ctx, t.ID)
	patch := proc.NewCapture(maxDiffBytes)
	switch {
	case err != nil:
	case files.Site != "" && (files.Site != s.store.Site() || !s.WorktreeOf(t).IsComplete()):
		var stored string
		stored, err = s.store.Patch(ctx, t.ID)
		_, _ = patch.Write([]byte(stored)) // it never fails
	case s.WorktreeOf(t).Exists():
		err = s.WorktreeOf(t).WritePatch(ctx, patch, t.Progress.BaseTree, t.Progress.Tree)
	default:
		return "", Refuse("the snapshots of %s are past retention.logDays, or its folder has been deleted; "+
			"if it has a branch, that has its change", t.ID)
	}
	return redact.New(s.Config().Secrets()...).Hide(patch.String()), err
}

// Workspaces returns access to git for a process that need be no node.
func (s *Service) Workspaces() *workspace.Manager {
	runner := proc.NewRunner("control", redact.New(s.Config().Secrets()...))
	return workspace.NewManager(s.home, runner, s.Config().Env.ForGit())
}

// WorktreeOf returns a task's worktree, which need not exist.
func (s *Service) WorktreeOf(t store.Task) *workspace.Worktree {
	return s.Workspaces().WorktreeUntil(t.ID, t.Path, t.Options.Replay.Base)
}

// Explanation says why a task or an issue is where it is.
type Explanation struct {
	ID    string `json:"id"`
	Title string `json:"title"`
	URL   string `json:"url,omitempty"`
	// Status is empty for an issue that has never become a task.
	Status task.Status `json:"status,omitempty"`
	task.Reason
	// Stage is the stage of a running task. It began at StageStartedAt, and the run at RunStartedAt.
	Stage          string    `json:"stage,omitempty"`
	StageStartedAt time.Time `json:"stageStartedAt,omitzero"`
	RunStartedAt   time.Time `json:"runStartedAt,omitzero"`
	// Decision is absent if no heartbeat has seen it.
	Decision *Decision `json:"decision,omitempty"`
}

// Progress says where a running task is, and since when. It is empty for any other.
func (e Explanation) Progress() string {
	if e.Stage == "" {
		return ""
	}
	return fmt.Sprintf("It has been in the %s stage for %s. Its run began %s ago, at %s.",
		e.Stage, Age(e.StageStartedAt), Age(e.RunStartedAt), Clock(e.RunStartedAt))
}

func (s *Service) explainTask(ctx context.Context, t store.Task) (Explanation, error) {
	view := s.View(t)
	why := Explanation{ID: t.ID, Title: t.Title, URL: t.URL, Status: view.Status, Reason: view.Reason}
	if view.Status != task.Running {
		return why, nil
	}
	began, err := s.store.LastEventAmong(ctx, t.ID, task.EventStageStarted)
	why.Stage, why.RunStartedAt, why.StageStartedAt = t.Stage, t.Progress.RunStartedAt, began.Time
	if began.Time.Before(why.RunStartedAt) { // its first stage is only about to begin
		why.StageStartedAt = why.RunStartedAt
	}
	return why, err
}

// Decision is the DecisionEngine's last word on an issue.
type Decision struct {
	Taken bool `json:"taken"`
	// Rank is the issue's place among those taken, from 1.
	Rank int `json:"rank,omitempty"`
	task.Reason
	// Since is when the decision last changed.
	Since time.Time `json:"since"`
}

// Why explains a task, or an issue that was passed over.
func (s *Service) Why(ctx context.Context, id string) (Explanation, error) {
	var why Explanation
	if t, err := s.Find(ctx, id); err == nil {
		id = t.ID
	}
	t, err := s.store.Task(ctx, id)
	if err == nil {
		id = t.Identifier
		why, err = s.explainTask(ctx, t)
	}
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return why, err
	}

	decision, err := s.store.Decision(ctx, id)
	switch {
	case errors.Is(err, store.ErrNotFound) && why.ID == "":
		return why, Refuse(
			"there is no such task, and no heartbeat has seen %s. `tasks` lists the tasks. "+
				"An issue must be ready for work, in a team or repository that the config names; then try `auto run`",
			id)
	case errors.Is(err, store.ErrNotFound):
		return why, nil
	case why.ID == "":
		why = Explanation{ID: decision.Identifier, Title: decision.Title, Reason: decision.Reason}
	}
	why.Decision = &Decision{
		Taken: decision.Rank > 0, Rank: decision.Rank, Reason: decision.Reason, Since: decision.DecidedAt,
	}
	return why, err
}

// Issues returns the open issues that the last heartbeat saw: the issues that it took, best first, and then the rest.
func (s *Service) Issues(ctx context.Context) ([]Explanation, error) {
	decisions, err := s.store.IssueDecisions(ctx)
	if err != nil {
		return nil, err
	}
	decisions = slices.DeleteFunc(decisions, func(d store.Decision) bool {
		return d.Reason.Code == task.ReasonNotReady || d.Reason.Code == task.ReasonIssueClosed
	})
	slices.SortFunc(decisions, func(a, b store.Decision) int {
		return cmp.Or(cmp.Or(a.Rank, math.MaxInt32)-cmp.Or(b.Rank, math.MaxInt32), len(a.Identifier)-len(b.Identifier),
			cmp.Compare(a.Identifier, b.Identifier))
	})
	issues := make([]Explanation, len(decisions))
	for i, decision := range decisions {
		issues[i], err = s.Why(ctx, decision.Identifier)
		if err != nil {
			return nil, err
		}
	}
	return issues, nil
}

// Settles reports whether, after the event, nothing happens to its task until a person acts.
func Settles(event task.Event) bool {
	switch event.Kind {
	case task.EventSucceeded, task.EventFailed, task.EventRejected, task.EventCancelled, task.EventNeedsInput:
		return true
	default:
		return false
	}
}
