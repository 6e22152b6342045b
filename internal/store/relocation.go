package store

import (
	"context"
	"encoding/json"
)

// MoveProject gives all that is stored of the project at the path from to the project to, but for the settings.
func (tx *Tx) MoveProject(ctx context.Context, from string, to ConfiguredProject) error {
	for _, table := range []string{"tasks", "chat_calls"} {
		err := tx.Exec(ctx, `UPDATE `+table+` SET path = $2, project = $3 WHERE path = $1`, from, to.Path, to.Name)
		if err != nil {
			return err
		}
	}
	for _, statement := range []string{
		`UPDATE runs SET path = $2 WHERE path = $1`,
		`UPDATE schedules SET path = $2 WHERE path = $1`,
		`UPDATE projects SET path = $2 WHERE path = $1 AND NOT EXISTS (SELECT 1 FROM projects WHERE path = $2)`,
	} {
		if err := tx.Exec(ctx, statement, from, to.Path); err != nil {
			return err
		}
	}
	for _, statement := range []string{
		`UPDATE pulls SET memory = replace(memory, $1, $2), version = version + 1 WHERE memory <> replace(memory, $1, $2)`,
		`UPDATE repositories SET memory = replace(memory, $1, $2)`,
	} {
		if err := tx.Exec(ctx, statement, pathInJSON(from), pathInJSON(to.Path)); err != nil {
			return err
		}
	}
	return nil
}

// pathInJSON returns a project's path as it stands in the memory of a pull request or a repository.
func pathInJSON(path string) string {
	quoted, _ := json.Marshal(path) // every string has an encoding
	return `"path":` + string(quoted)
}

// OpenProjects returns the name and the path of each project that has a task which has not ended.
func (q Queries) OpenProjects(ctx context.Context) ([]ConfiguredProject, error) {
	return All(ctx, q, func(p *ConfiguredProject) []any { return []any{&p.Name, &p.Path} },
		`SELECT DISTINCT project, path FROM tasks
		WHERE status IN ('awaiting_approval', 'queued', 'running', 'waiting', 'needs_input')`)
}
