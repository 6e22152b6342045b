package store

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/openswarm/openswarm/internal/conversation"
	"github.com/openswarm/openswarm/pkg/task"
)

// details are the parts of a task that no query looks into.
type details struct {
	Options      *RunOptions         `json:"order"`
	Approval     *Approval           `json:"approval"`
	Progress     *Progress           `json:"progress"`
	Checks       *[]task.Check       `json:"checks"`
	Split        *Split              `json:"split"`
	Part         *Part               `json:"part"`
	Conversation *conversation.State `json:"conversation"`
	Actions      *[]task.Action      `json:"actions"`
	Question     *int                `json:"question"`
}

const taskColumnNames = `id, number, source, source_key, identifier, title, url, project, path, status,
	reason_code, reason, until_at, rank, announced, stage, attempts, branch, pr_url, node, epoch, job_id, attendant,
	details, created_at, updated_at, parent, workflow`

const selectTasks = `SELECT ` + taskColumnNames + ` FROM tasks `

func taskColumns(t *Task) []any {
	return []any{
		&t.ID, &t.Number, &t.Source, &t.SourceKey, &t.Identifier, &t.Title, &t.URL, &t.Project, &t.Path, &t.Status,
		&t.Code, &t.Text,
		Millis(&t.Until),
		&t.Rank, &t.Announced, &t.Stage, &t.Attempts, &t.Branch, &t.PullRequestURL, &t.Node, &t.Epoch, &t.JobID,
		&t.ForegroundNode,
		JSON(&details{
			&t.Options, &t.Approval, &t.Progress, &t.Checks, &t.Split, &t.Part, &t.Conversation, &t.Actions, &t.Question,
		}),
		Millis(&t.CreatedAt),
		Millis(&t.UpdatedAt),
		&t.Parent, &t.Workflow,
	}
}

// CreateTask stores a new task. One without an ID gets the next of T1, T2, …,
// which no issue's identifier can be.
func (tx *Tx) CreateTask(ctx context.Context, t *Task) error {
	number, err := tx.Next(ctx, "task")
	if err != nil {
		return err
	}
	t.Number = number
	if t.ID == "" {
		own, err := tx.Next(ctx, "own task")
		if err != nil {
			return err
		}
		t.ID = fmt.Sprintf("T%d", own)
	}
	tx.createdTask = t.ID
	t.SourceKey, t.Identifier = cmp.Or(t.SourceKey, t.ID), cmp.Or(t.Identifier, t.ID)
	return tx.Exec(ctx, `INSERT INTO tasks (`+taskColumnNames+`) VALUES (`+placeholders(len(taskColumns(t)))+`)`,
		taskColumns(t)...)
}

// SaveTask stores the changes to a task that was read in the same transaction.
func (tx *Tx) SaveTask(ctx context.Context, t *Task) error {
	return tx.Exec(ctx, updateTask(), taskColumns(t)...)
}

// updateTask returns the statement that saves a task. It sets each column by itself, which SQLite compiles much
// faster than a row of columns. It leaves the key alone, since setting the key makes SQLite search other tables.
var updateTask = sync.OnceValue(func() string {
	var settings []string
	for i, name := range strings.Fields(strings.ReplaceAll(taskColumnNames, ",", "")) {
		if name != "id" {
			settings = append(settings, fmt.Sprintf("%s = $%d", name, i+1))
		}
	}
	return `UPDATE tasks SET ` + strings.Join(settings, ", ") + ` WHERE id = $1`
})

func placeholders(count int) string {
	names := make([]string, count)
	for i := range names {
		names[i] = fmt.Sprintf("$%d", i+1)
	}
	return strings.Join(names, ", ")
}

// Task returns the task with the given id, or else that identifier, in any letter case.
func (q Queries) Task(ctx context.Context, id string) (Task, error) {
	return One(ctx, q, taskColumns, selectTasks+`WHERE lower(id) = $1 OR lower(identifier) = $1
		ORDER BY lower(id) = $1 DESC, number DESC`, strings.ToLower(id))
}

// IssueNumbered returns the id of the latest task for an issue with the given number, such as ENG-12, or "".
func (q Queries) IssueNumbered(ctx context.Context, number string) (string, error) {
	return OrZero(One(ctx, q, Single[string], `SELECT id FROM tasks WHERE identifier LIKE $1 OR identifier LIKE $2
		ORDER BY number DESC`, "%-"+number, "%#"+number))
}

// Tasks returns every task, oldest first.
func (q Queries) Tasks(ctx context.Context) ([]Task, error) {
	return All(ctx, q, taskColumns, selectTasks+`ORDER BY number`)
}

// Standing is the status of the task for an entry of a source.
type Standing struct {
	SourceKey string
	Status    task.Status
	// UpdatedAt is in milliseconds.
	UpdatedAt int64
}

// UnfinishedFrom returns the standing of each task of a source that has not succeeded, oldest first.
func (q Queries) UnfinishedFrom(ctx context.Context, source task.Source) ([]Standing, error) {
	return All(ctx, q, func(s *Standing) []any { return []any{&s.SourceKey, &s.Status, &s.UpdatedAt} },
		`SELECT source_key, status, updated_at FROM tasks
		WHERE source || '' = $1 AND (status < $2 OR status > $2) ORDER BY number + 0`, source, task.Succeeded)
}

// UnderWayFrom returns the tasks of a source that have an open run, or need input.
func (q Queries) UnderWayFrom(ctx context.Context, source task.Source) ([]Task, error) {
	return All(ctx, q, taskColumns, selectTasks+`WHERE source || '' = $1
		AND status IN ('queued', 'running', 'waiting', 'needs_input') AND (stage <> '' OR status = 'needs_input')`, source)
}

// Backlog returns the tasks of the built-in backlog that wait to start, best first.
func (q Queries) Backlog(ctx context.Context) ([]Task, error) {
	return All(ctx, q, taskColumns, selectTasks+`WHERE source = $1
		AND status || '' IN ('awaiting_approval', 'queued', 'waiting') ORDER BY rank, number`, task.FromBacklog)
}

// SourceKeys returns the source key of every task from a source.
func (q Queries) SourceKeys(ctx context.Context, source task.Source) ([]string, error) {
	return All(ctx, q, Single[string], `SELECT source_key FROM tasks WHERE source = $1`, source)
}

// TaskFrom returns the task for an entry of a source.
func (q Queries) TaskFrom(ctx context.Context, source task.Source, key string) (Task, error) {
	return One(ctx, q, taskColumns, selectTasks+`WHERE source = $1 AND source_key = $2`, source, key)
}

// TasksIn returns the tasks that have one of the statuses, best first.
func (q Queries) TasksIn(ctx context.Context, statuses ...task.Status) ([]Task, error) {
	args := make([]any, len(statuses))
	for i, status := range statuses {
		args[i] = status
	}
	return All(ctx, q, taskColumns,
		selectTasks+`WHERE status IN (`+placeholders(len(args))+`) ORDER BY rank, number`, args...)
}

// Queue returns the first few of the tasks that wait for nothing but a slot, a limit or a time, in
// their turn: finishing what has begun comes before beginning more. With approving, those that
// await approval are in it too.
func (q Queries) Queue(ctx context.Context, approving bool, limit int) ([]Task, error) {
	const turn = ` ORDER BY (stage = '' AND parent = ''), rank, number`
	return All(ctx, q, taskColumns, selectTasks+`WHERE number IN (SELECT number FROM tasks `+q.indexedBy("tasks_in_line")+`
		WHERE (status IN ('awaiting_approval', 'queued') OR (status = 'waiting' AND until_at <> 0))
		AND (status <> 'awaiting_approval' OR $1)`+turn+` LIMIT $2)`+turn, approving, limit)
}

// TasksEndedSince returns the tasks that have the status, and came to it by an event at or after
// since. Subtasks and the tasks of pull requests are left out, or their work would count twice.
func (q Queries) TasksEndedSince(
	ctx context.Context, status task.Status, by task.EventKind, since time.Time,
) ([]Task, error) {
	return All(ctx, q, taskColumns, selectTasks+endedSince+` ORDER BY number`, status, by, Millis(&since),
		task.FromPullRequest)
}

// CountEndedSince counts the [Queries.TasksEndedSince].
func (q Queries) CountEndedSince(
	ctx context.Context, status task.Status, by task.EventKind, since time.Time,
) (int, error) {
	return One(ctx, q, Single[int], `SELECT count(*) FROM tasks `+endedSince, status, by, Millis(&since),
		task.FromPullRequest)
}

// Joining a column to an empty text keeps a query off its index, which here is of less use than the events'.
const endedSince = `WHERE status || '' = $1 AND source <> $4 AND parent || '' = '' AND ` + isNoReplay + `
	AND id IN (SELECT task_id FROM events WHERE kind = $2 AND happened_at >= $3)`

const isNoReplay = `source <> '` + string(task.FromEval) + `'`

// HeldTasks returns the tasks that a node drives, or that a `run` command waits for.
func (q Queries) HeldTasks(ctx context.Context) ([]Task, error) {
	return All(ctx, q, taskColumns, selectTasks+`WHERE node <> '' OR attendant <> '' ORDER BY number`)
}

// TasksToAnnounce returns the best unannounced tasks that await approval: as
// many as bring the announced ones up to limit.
func (q Queries) TasksToAnnounce(ctx context.Context, limit int) ([]Task, error) {
	announced, err := One(ctx, q, Single[int], `SELECT count(*) FROM tasks WHERE status = $1 AND announced = $2`,
		task.AwaitingApproval, true)
	if err != nil || announced >= limit {
		return nil, err
	}
	return All(ctx, q, taskColumns, selectTasks+`WHERE status = $1 AND announced = $2 ORDER BY rank, number LIMIT $3`,
		task.AwaitingApproval, false, limit-announced)
}

// ForgetUnsentRequests marks tasks to be announced again if their requests
// for approval were made while the destination was not configured.
func (tx *Tx) ForgetUnsentRequests(ctx context.Context, to Destination) error {
	return tx.Exec(ctx, `UPDATE tasks SET announced = $1 WHERE status = $2 AND announced = $3
		AND id NOT IN (SELECT task_id FROM effects WHERE destination = $4)`, false, task.AwaitingApproval, true, to)
}

// StatusCount is the number of tasks that have a status.
type StatusCount struct {
	Status task.Status
	Count  int
}

// CountTasks counts the tasks by status.
func (q Queries) CountTasks(ctx context.Context) ([]StatusCount, error) {
	return All(ctx, q, func(c *StatusCount) []any { return []any{&c.Status, &c.Count} },
		`SELECT status, count(*) FROM tasks GROUP BY status`)
}

// Text returns what a task asks for.
func (q Queries) Text(ctx context.Context, taskID string) (task.Text, error) {
	return One(ctx, q, SingleJSON[task.Text], `SELECT content FROM task_texts WHERE task_id = $1`, taskID)
}

// SaveText stores what a task asks for.
func (tx *Tx) SaveText(ctx context.Context, taskID string, text task.Text) error {
	return tx.Exec(ctx, `INSERT INTO task_texts (task_id, content) VALUES ($1, $2)
		ON CONFLICT (task_id) DO UPDATE SET content = excluded.content`, taskID, JSON(&text))
}

// FlowState returns what the task's flow last stored, if anything.
func (q Queries) FlowState(ctx context.Context, taskID string) (json.RawMessage, error) {
	return OrZero(One(ctx, q, SingleJSON[json.RawMessage], `SELECT state FROM flow_states WHERE task_id = $1`, taskID))
}

// SaveFlowState stores the state of the task's flow.
func (tx *Tx) SaveFlowState(ctx context.Context, taskID string, state json.RawMessage) error {
	return tx.Exec(ctx, `INSERT INTO flow_states (task_id, state) VALUES ($1, $2)
		ON CONFLICT (task_id) DO UPDATE SET state = excluded.state`, taskID, string(state))
}
