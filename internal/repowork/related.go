package repowork

import (
	"context"
	"time"

	"github.com/openswarm/openswarm/internal/guard"
	"github.com/openswarm/openswarm/internal/related"
	"github.com/openswarm/openswarm/pkg/flow"
)

// relatedTimeout bounds the requests for a repository's pull requests and their files.
const relatedTimeout = 30 * time.Second

// relatedWork implements [flow.Tools.Related]. Work that is to get no pull request duplicates none.
func (s *Stage) relatedWork(ctx context.Context) []flow.RelatedWork {
	if !WantsPullRequest(&s.Task) {
		return nil
	}
	found, err := s.findRelated(ctx)
	if err != nil && ctx.Err() == nil {
		s.Log.Printf("Going on without a full look at other pull requests: %s\n", s.Engine.Secrets.Clean(err.Error()))
	}
	clean := func(text string) string { return guard.Mask(s.Engine.Secrets.Clean(text)) }
	for i, work := range found {
		found[i].Title, found[i].Body = clean(work.Title), clean(work.Body)
	}
	return found
}

func (s *Stage) findRelated(ctx context.Context) ([]flow.RelatedWork, error) {
	if len(s.Hosts.Configured()) == 0 {
		return nil, nil
	}
	checkout, err := s.Machine.Workspaces.Inspect(ctx, s.Task.Path)
	repository, hosted := s.Hosts.Repo(checkout.Origin...)
	if err != nil || !hosted {
		return nil, err
	}
	text, err := s.Engine.Store.Text(ctx, s.Task.ID)
	if err != nil {
		return nil, err
	}
	finder := related.Finder{
		Store: s.Engine.Store.Queries, Repository: repository, Task: &s.Task, Text: text,
		Files: s.analyst().impactOfText(ctx).Files, Now: s.Engine.Now(),
	}
	ctx, cancel := context.WithTimeout(ctx, relatedTimeout)
	defer cancel()
	return finder.Find(ctx)
}
