package store

import (
	"context"
	"time"

	"github.com/openswarm/openswarm/pkg/agent"
)

// ChatCall is what one reply in the chat has used. Like an [AgentCall], it is kept current from its start.
type ChatCall struct {
	ID int64
	// Project and Path name the folder in which the chat runs.
	Project, Path  string
	Adapter, Model string
	Usage          agent.Usage
	// ReservedUSD lapses at ReservedUntil, since no node would release the reservation of a chat that was killed.
	ReservedUSD   float64
	ReservedUntil time.Time
	EndedAt       time.Time
}

const chatCallColumnNames = `id, project, path, adapter, model, input_tokens, cached_tokens, output_tokens,
	cost_usd, cost_known, cost_estimated, reserved_usd, reserved_until, ended_at`

func chatCallColumns(c *ChatCall) []any {
	u := &c.Usage
	return []any{
		&c.ID, &c.Project, &c.Path, &c.Adapter, &c.Model, &u.InputTokens, &u.CachedTokens, &u.OutputTokens,
		&u.CostUSD, &u.CostKnown, &u.CostEstimated, &c.ReservedUSD,
		Millis(&c.ReservedUntil),
		Millis(&c.EndedAt),
	}
}

// everyCall is a table of the calls of tasks and of the chat, whose task and role are both "chat".
const everyCall = `(
	SELECT agent_calls.id, task_id, role, adapter, model, input_tokens, cached_tokens, output_tokens,
		cost_usd, cost_known, cost_estimated, reserved_usd, ended_at, project
	FROM agent_calls JOIN tasks ON tasks.id = task_id
	UNION ALL
	SELECT id, 'chat', 'chat', adapter, model, input_tokens, cached_tokens, output_tokens,
		cost_usd, cost_known, cost_estimated, 0, ended_at, project
	FROM chat_calls) AS calls`

// AddChatCall records the beginning of a call, and sets its ID.
func (tx *Tx) AddChatCall(ctx context.Context, call *ChatCall) error {
	id, err := tx.Next(ctx, "chat call")
	if err != nil {
		return err
	}
	call.ID = id
	columns := chatCallColumns(call)
	return tx.Exec(ctx, `INSERT INTO chat_calls (`+chatCallColumnNames+`) VALUES (`+placeholders(len(columns))+`)`,
		columns...)
}

// SaveChatCall stores what a call has used.
func (tx *Tx) SaveChatCall(ctx context.Context, call ChatCall) error {
	columns := chatCallColumns(&call)
	query := `UPDATE chat_calls SET (` + chatCallColumnNames + `) = (` + placeholders(len(columns)) + `) WHERE id = $1`
	return tx.Exec(ctx, query, columns...)
}
