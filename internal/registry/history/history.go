// Package history knows what the ancestors of a commit changed, and in which words they said so.
package history

import (
	"cmp"
	"strings"

	"github.com/openswarm/openswarm/internal/git"
	"github.com/openswarm/openswarm/internal/registry/source"
)

const (
	// MaxFiles is the most files that a commit may change and still be about them.
	// One with more is taken as mechanical, such as a reformatting or a new licence.
	MaxFiles = 30
	// maxMessageBytes keeps a pasted log from making a commit resemble every task.
	maxMessageBytes = 1000
)

// Log is the latest commits up to one, newest first.
type Log []Commit

// Commit is what is kept of one. It depends on nothing but that commit and its parent.
type Commit struct {
	ID string
	// Words are those of its message.
	Words source.WordSet
	// Paths are the files that it edited or added, by their names at that time. A mechanical commit has none.
	Paths []string
	// SourceFiles counts the source files that it changed, also if it is mechanical.
	SourceFiles int
	Renames     []Rename
}

// Rename is a file's move.
type Rename struct{ Old, New string }

func commitOf(logged git.LoggedCommit) Commit {
	message := Prose(logged.Message)
	commit := Commit{ID: logged.ID, Words: source.WordsOf(message[:min(len(message), maxMessageBytes)], "")}
	for _, change := range logged.Changes {
		if change.Old != "" && change.New != "" && change.Old != change.New {
			commit.Renames = append(commit.Renames, Rename{Old: change.Old, New: change.New})
		}
		if change.New != "" && !change.OnlyMoved && len(logged.Changes) <= MaxFiles {
			commit.Paths = append(commit.Paths, change.New)
		}
	}
	commit.SourceFiles = SourceFiles(logged)
	return commit
}

// SourceFiles counts the source files that a commit changes in any way.
func SourceFiles(logged git.LoggedCommit) int {
	count := 0
	for _, change := range logged.Changes {
		if source.RoleOf(cmp.Or(change.New, change.Old)) == source.RoleSource {
			count++
		}
	}
	return count
}

// Prose returns a commit's message without the trailers that name people and reviews, such as Signed-off-by.
func Prose(message string) string {
	var prose strings.Builder
	for line := range strings.Lines(message) {
		key, _, hasKey := strings.Cut(strings.ToLower(line), ": ")
		isTrailer := hasKey && !strings.Contains(key, " ") &&
			(strings.HasSuffix(key, "-by") || key == "change-id" || key == "reviewed-on")
		if !isTrailer {
			prose.WriteString(line)
		}
	}
	return strings.TrimSpace(prose.String())
}

// Files returns, for each commit, the numbers of the files that it changed and that are still there, under
// whatever name. The function find gives the number of the file that is at a path now.
func (l Log) Files(find func(path string) (int, bool)) [][]int {
	const gone = -1
	// Going back in time, numbers has the file that was at each path.
	numbers := map[string]int{}
	numberOf := func(path string) int {
		number, known := numbers[path]
		if !known {
			var found bool
			if number, found = find(path); !found {
				number = gone
			}
			numbers[path] = number
		}
		return number
	}

	type stray struct {
		commit int
		path   string
	}
	var strays []stray
	files := make([][]int, len(l))
	for i, commit := range l {
		for _, path := range commit.Paths {
			if number := numberOf(path); number != gone {
				files[i] = append(files[i], number)
			} else {
				strays = append(strays, stray{commit: i, path: path})
			}
		}
		for _, rename := range commit.Renames {
			numbers[rename.Old] = numberOf(rename.New)
		}
	}
	// A branch may have edited a file under its old name after another had renamed it.
	for _, s := range strays {
		if number := numbers[s.path]; number != gone {
			files[s.commit] = append(files[s.commit], number)
		}
	}
	return files
}
