package store

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"time"
)

// WorkflowOptions say what a task has to do with a workflow.
type WorkflowOptions struct {
	ID string `json:"id,omitempty"`
	// Digest names the definition that the task keeps, and RunID is its {{run_id}}.
	// Both are set by the time that it starts.
	Digest string `json:"digest,omitempty"`
	RunID  string `json:"runId,omitempty"`
	// NotifyURL comes from the request, and DefinedURL from the definition. Either may hold a credential.
	NotifyURL  string `json:"notifyUrl,omitempty"`
	DefinedURL string `json:"definedUrl,omitempty"`
}

// URL returns where the run's events go, or "".
func (o WorkflowOptions) URL() string { return cmp.Or(o.NotifyURL, o.DefinedURL) }

// Workflow is an installed workflow.
type Workflow struct {
	ID, Digest string
	// Source says where it came from.
	Source      string
	InstalledAt time.Time
}

const selectWorkflows = `SELECT id, digest, source, installed_at FROM workflows `

func workflowColumns(w *Workflow) []any {
	return []any{&w.ID, &w.Digest, &w.Source, Millis(&w.InstalledAt)}
}

// Workflow returns the installed workflow with that id, in any letter case.
func (q Queries) Workflow(ctx context.Context, id string) (Workflow, error) {
	return One(ctx, q, workflowColumns, selectWorkflows+`WHERE lower(id) = lower($1)`, id)
}

// Workflows returns the installed workflows, ordered by id.
func (q Queries) Workflows(ctx context.Context) ([]Workflow, error) {
	return All(ctx, q, workflowColumns, selectWorkflows+`ORDER BY id`)
}

// SaveWorkflow installs a workflow, in place of any with its id.
func (tx *Tx) SaveWorkflow(ctx context.Context, w Workflow) error {
	if err := tx.DropWorkflow(ctx, w.ID); err != nil {
		return err
	}
	return tx.Exec(ctx, `INSERT INTO workflows (id, digest, source, installed_at) VALUES ($1, $2, $3, $4)`,
		workflowColumns(&w)...)
}

// DropWorkflow uninstalls a workflow. Its definition stays.
func (tx *Tx) DropWorkflow(ctx context.Context, id string) error {
	return tx.Exec(ctx, `DELETE FROM workflows WHERE lower(id) = lower($1)`, id)
}

// SaveDefinition stores a workflow's definition, and returns its digest.
func (tx *Tx) SaveDefinition(ctx context.Context, content []byte) (string, error) {
	digest := fmt.Sprintf("%x", sha256.Sum256(content))
	return digest, tx.Exec(ctx, `INSERT INTO workflow_definitions (digest, content) VALUES ($1, $2)
		ON CONFLICT (digest) DO NOTHING`, digest, string(content))
}

// Definition returns what [Tx.SaveDefinition] stored.
func (q Queries) Definition(ctx context.Context, digest string) ([]byte, error) {
	return One(ctx, q, Single[[]byte], `SELECT content FROM workflow_definitions WHERE digest = $1`, digest)
}

// WorkflowTasks returns the tasks that follow a workflow, newest first.
func (q Queries) WorkflowTasks(ctx context.Context) ([]Task, error) {
	return All(ctx, q, taskColumns, selectTasks+`WHERE workflow <> '' ORDER BY number DESC`)
}
