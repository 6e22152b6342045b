package prwatch

import (
	"context"
	"slices"
	"strings"

	"github.com/openswarm/openswarm/internal/codehost"
)

// readComments reads the comments that an agent may see, and finds the unanswered ones among them.
func (w *Watcher) readComments(ctx context.Context, repository codehost.Repo, seen *sight) error {
	comments, err := repository.Comments(ctx, seen.pull.Number)
	if err != nil {
		return err
	}
	seen.said = comments
	// A comment by any OpenSwarm asks for nothing. The marker identifies our comment until its id has been stored,
	// and keeps two installations from answering each other for ever.
	unanswered := func(c codehost.Comment) bool {
		return asksForSomething(c) && c.Marker == "" && !slices.Contains(seen.stored.Handled, c.Key)
	}
	lively := map[int64]bool{}
	for _, comment := range comments {
		if comment.ThreadID != 0 && unanswered(comment) {
			lively[comment.ThreadID] = true
		}
	}
	trusted := map[string]bool{}
	for _, comment := range comments {
		if !unanswered(comment) && !lively[comment.ThreadID] {
			continue
		}
		if _, known := trusted[comment.Author]; !known {
			trusted[comment.Author], err = w.trusts(ctx, repository, comment.Author, comment.Alias)
			if err != nil {
				return err
			}
		}
		switch {
		case !trusted[comment.Author]:
		case unanswered(comment):
			seen.comments = append(seen.comments, comment)
		default:
			seen.earlier = append(seen.earlier, comment)
		}
	}
	return seen.dropResolved(ctx, repository)
}

// dropResolved leaves out the unanswered comments of resolved threads, which count again if a thread is reopened.
// If the token may not ask which those are, every comment counts.
func (s *sight) dropResolved(ctx context.Context, repository codehost.Repo) error {
	if !slices.ContainsFunc(s.comments, func(c codehost.Comment) bool { return c.ThreadID != 0 }) {
		return nil
	}
	threads, err := repository.ResolvedThreads(ctx, s.pull.Number)
	if err != nil && !codehost.IsKind(err, codehost.Refused, codehost.NotFound, codehost.BadCredentials) {
		return err
	}
	s.comments = slices.DeleteFunc(s.comments, func(c codehost.Comment) bool { return slices.Contains(threads, c.ThreadID) })
	return nil
}

// threadBefore words what else has been said in the thread of comment.
func (s sight) threadBefore(comment codehost.Comment) string {
	var said []string
	for _, other := range s.earlier {
		if other.ThreadID == comment.ThreadID {
			said = append(said, other.Author+" wrote:\n"+clip(other.Body, maxContextRunes))
		}
	}
	return strings.Join(said[max(len(said)-maxEarlier, 0):], "\n\n")
}

func asksForSomething(comment codehost.Comment) bool {
	return strings.TrimSpace(comment.Body) != "" &&
		comment.ReviewState != codehost.Approved && comment.ReviewState != codehost.Dismissed
}

// trusts reports whether an agent may see what login writes. A bot may also be listed under its alias.
func (w *Watcher) trusts(ctx context.Context, repository codehost.Repo, login, alias string) (bool, error) {
	// The suffix is what keeps a person from passing for a bot of the same name.
	if login != "" && !strings.HasSuffix(login, codehost.BotSuffix) {
		return repository.CanWrite(ctx, login)
	}
	return slices.ContainsFunc(w.Machine.Config().PRProcessor.ReviewBots, func(listed string) bool {
		listed = strings.TrimSuffix(listed, codehost.BotSuffix) + codehost.BotSuffix
		return strings.EqualFold(listed, login) || strings.EqualFold(listed, alias)
	}), nil
}
