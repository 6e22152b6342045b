package runner

import (
	"cmp"
	"math"
	"slices"
	"strings"
)

// merit is what makes one candidate more pressing than another. Lower is better.
type merit struct {
	priority, unblocks int
	due                int64
}

type standing struct {
	merit
	// turn counts the older candidates of the same project and merit.
	turn    int
	created int64
	index   int
}

// order returns the indexes in taken, best first: by priority, then by how many
// issues each unblocks, then by due date. Among equals in those, projects take
// turns, and the oldest goes first.
func order(candidates []Candidate, decisions []Decision, taken []int) []int {
	unblocks := map[string]int{}
	for i := range candidates {
		if candidates[i].Progress != Closed {
			for _, blocker := range candidates[i].Blockers {
				unblocks[blocker]++
			}
		}
	}

	standings := make([]standing, len(taken))
	for place, i := range taken {
		c := &candidates[i]
		m := merit{priority: c.Priority, unblocks: -unblocks[c.Identifier], due: c.Due.Unix()}
		if c.Priority == 0 {
			m.priority = math.MaxInt
		}
		if c.Due.IsZero() {
			m.due = math.MaxInt64
		}
		standings[place] = standing{merit: m, created: c.CreatedAt.UnixMilli(), index: i}
	}
	compare := func(a, b standing) int {
		if byMerit := cmp.Or(
			cmp.Compare(a.priority, b.priority), cmp.Compare(a.unblocks, b.unblocks), cmp.Compare(a.due, b.due),
			cmp.Compare(a.turn, b.turn), cmp.Compare(a.created, b.created)); byMerit != 0 {
			return byMerit
		}
		return strings.Compare(candidates[a.index].Key, candidates[b.index].Key)
	}
	slices.SortFunc(standings, compare)

	turns := map[*Project]int{}
	for i := range standings {
		if i > 0 && standings[i].merit != standings[i-1].merit {
			clear(turns)
		}
		project := decisions[standings[i].index].Project
		standings[i].turn = turns[project]
		turns[project]++
	}
	slices.SortFunc(standings, compare)

	for place, s := range standings {
		taken[place] = s.index
	}
	return taken
}
