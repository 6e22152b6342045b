package backtest

import (
	"context"
	"strings"

	"github.com/openswarm/openswarm/internal/git"
	"github.com/openswarm/openswarm/internal/registry/history"
	"github.com/openswarm/openswarm/internal/registry/source"
)

// commitsPerPage is how many commits are read at a time in the search for cases.
const commitsPerPage = 500

// testCase is a past commit, taken as a task.
type testCase struct {
	commit, parent string
	// text is the commit's message.
	text string
	// changed has the parent's source files that the commit edited or deleted.
	changed []string
	// sourceFiles also counts the ones that it added or moved.
	sourceFiles int
}

// Skipped counts the commits that were passed over, by the reason.
type Skipped struct {
	// NoSource changed no source file that was there before.
	NoSource int `json:"noSource"`
	// Mechanical changed too many files to be about any of them.
	Mechanical int `json:"mechanical"`
	// Reverts repeat the message of an ancestor, which gives their files away.
	Reverts int `json:"reverts"`
	// NoText have no word in their message.
	NoText int `json:"noText"`
}

// findCases returns the latest commits up to tip that can serve as cases, newest first.
func findCases(ctx context.Context, stored git.ObjectReader, tip string, options Options) ([]testCase, Skipped, error) {
	var cases []testCase
	var skipped Skipped
	for walk := (git.Walk{Tip: tip, Limit: commitsPerPage, Since: options.Since}); ; walk.Skip += commitsPerPage {
		ids, err := stored.Ancestors(ctx, walk)
		if err != nil {
			return nil, Skipped{}, err
		}
		err = stored.ReadCommits(ctx, ids, func(commit git.LoggedCommit) {
			if len(cases) == options.Limit {
				return
			}
			switch found := caseOf(commit); {
			case len(commit.Changes) > history.MaxFiles:
				skipped.Mechanical++
			case len(found.changed) == 0:
				skipped.NoSource++
			case isRevert(found.text):
				skipped.Reverts++
			case source.WordsOf(found.text, "").Len() == 0:
				skipped.NoText++
			default:
				cases = append(cases, found)
			}
		})
		if err != nil || len(cases) == options.Limit || len(ids) < commitsPerPage {
			return cases, skipped, err
		}
	}
}

func caseOf(commit git.LoggedCommit) testCase {
	found := testCase{
		commit: commit.ID, parent: commit.Parent,
		text: history.Prose(commit.Message), sourceFiles: history.SourceFiles(commit),
	}
	for _, change := range commit.Changes {
		if change.Old != "" && !change.OnlyMoved && source.RoleOf(change.Old) == source.RoleSource {
			found.changed = append(found.changed, change.Old)
		}
	}
	return found
}

func isRevert(message string) bool {
	return strings.HasPrefix(strings.ToLower(message), "revert") || strings.Contains(message, "This reverts commit")
}
