package store

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/openswarm/openswarm/internal/textsearch"
	"github.com/openswarm/openswarm/pkg/task"
)

const (
	// searchBatch is how many tasks a search reads at a time.
	searchBatch = 500
	// searched is the text in which a search looks for its words.
	searched = `id || ' ' || identifier || ' ' || project || ' ' || title`
)

// TaskSearch selects tasks. A zero field other than Limit does not narrow the search.
type TaskSearch struct {
	// Words must all be in a task's id, project or title, and Project must be its project. See [textsearch.Fold].
	Words   []string
	Project string
	Status  task.Status
	// Before keeps only the tasks with a lower Number.
	Before int64
	Limit  int
}

// SearchTasks returns the newest tasks that match. Replays are among them only by words, or by an open status.
func (q Queries) SearchTasks(ctx context.Context, search TaskSearch) ([]Task, error) {
	var found []Task
	for len(found) < search.Limit {
		candidates, err := q.searchCandidates(ctx, search)
		if err != nil {
			return nil, err
		}
		var numbers []any
		for _, candidate := range candidates {
			if search.matches(candidate) && len(found)+len(numbers) < search.Limit {
				numbers = append(numbers, candidate.number)
			}
		}
		if len(numbers) > 0 {
			tasks, err := All(ctx, q, taskColumns,
				selectTasks+`WHERE number IN (`+placeholders(len(numbers))+`) ORDER BY number DESC`, numbers...)
			if err != nil {
				return nil, err
			}
			found = append(found, tasks...)
		}
		if len(candidates) < searchBatch {
			break
		}
		search.Before = candidates[len(candidates)-1].number
	}
	return found, nil
}

type searchCandidate struct {
	number        int64
	project, text string
}

// searchCandidates returns the next few tasks that may match. The two databases agree only on how ASCII letters fold,
// so every task with other letters is among them.
func (q Queries) searchCandidates(ctx context.Context, search TaskSearch) ([]searchCandidate, error) {
	args := []any{searchBatch, cmp.Or(search.Before, math.MaxInt64)}
	conditions := []string{"number < $2"}
	where := func(format string, arg any) {
		args = append(args, arg)
		conditions = append(conditions, fmt.Sprintf(format, len(args)))
	}
	if len(search.Words) == 0 && (search.Status == "" || search.Status.Ended()) { // hundreds of them would bury the rest
		conditions = append(conditions, isNoReplay)
	}
	if search.Status != "" {
		where("status || '' = $%d", search.Status) // avoids the index on status, which would mean a full sort
	}
	for _, word := range append(strings.Fields(search.Project), search.Words...) {
		where(`(lower(`+searched+`) LIKE $%d ESCAPE '\' OR octet_length(project || title) <> length(project || title))`,
			"%"+likeEscaper.Replace(textsearch.Fold(word))+"%")
	}
	return All(ctx, q, func(c *searchCandidate) []any { return []any{&c.number, &c.project, &c.text} },
		`SELECT number, project, `+searched+` FROM tasks WHERE `+strings.Join(conditions, " AND ")+
			` ORDER BY number DESC LIMIT $1`, args...)
}

var likeEscaper = strings.NewReplacer(`\`, `\\`, "%", `\%`, "_", `\_`)

func (s TaskSearch) matches(candidate searchCandidate) bool {
	text := textsearch.Fold(candidate.text)
	lacks := func(word string) bool { return !strings.Contains(text, textsearch.Fold(word)) }
	return !slices.ContainsFunc(s.Words, lacks) &&
		(s.Project == "" || textsearch.Fold(s.Project) == textsearch.Fold(candidate.project))
}
