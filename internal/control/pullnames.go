package control

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/openswarm/openswarm/internal/prstate"
)

// PullName is how a person names a pull request.
type PullName struct {
	// Text is a number, owner/name#number or an address. Empty means the only pull request that is watched.
	Text string
	// Path, if set, is the person's current directory. It settles which repository a bare number is in.
	Path string
}

func (s *Service) findPull(ctx context.Context, name PullName) (prstate.ID, error) {
	id, err := s.parsePullName(ctx, name)
	if err != nil {
		return id, err
	}
	stored, err := s.storedPull(ctx, id)
	return stored.ID, err
}

// storedPull returns what is stored of a pull request, under its repository's new name if that was renamed.
func (s *Service) storedPull(ctx context.Context, id prstate.ID) (prstate.Pull, error) {
	stored, err := s.store.Pull(ctx, id)
	repository, number, hasAddress := s.hosts.ParsePullURL(stored.URL)
	if err != nil || stored.State != prstate.Missing || !hasAddress {
		return stored, err
	}
	return s.store.Pull(ctx, prstate.IDOf(repository, number))
}

func (s *Service) parsePullName(ctx context.Context, name PullName) (prstate.ID, error) {
	text := strings.Trim(name.Text, "<> ") // a chat's way to keep a link plain
	if repository, number, ok := s.hosts.ParsePullURL(text); ok {
		return prstate.IDOf(repository, number), nil
	}
	if text == "" {
		return s.onlyPull(ctx)
	}
	repository, digits, qualified := strings.Cut(text, "#")
	if !qualified {
		repository, digits = "", text
	}
	number, err := strconv.ParseInt(digits, 10, 32)
	if err != nil || number < 1 {
		return prstate.ID{}, &InvalidError{
			Text: fmt.Sprintf("%.80q names no pull request; give its number, owner/name#number or its address", text),
		}
	}
	if repository == "" {
		repository, err = s.repositoryFor(ctx, int(number), name.Path)
	} else {
		repository, err = s.qualify(ctx, repository)
	}
	return prstate.IDOf(repository, int(number)), err
}

// qualify lets a person leave out the host in a name such as host:owner/name, where only one repository fits.
func (s *Service) qualify(ctx context.Context, name string) (string, error) {
	repositories, err := s.store.Repositories(ctx)
	matches := slices.DeleteFunc(repositories, func(r prstate.Repository) bool {
		return !strings.HasSuffix(":"+r.Name, ":"+strings.ToLower(name))
	})
	if len(matches) == 1 {
		return matches[0].Name, nil
	}
	return name, err
}

func (s *Service) onlyPull(ctx context.Context) (prstate.ID, error) {
	open, err := s.store.OpenPulls(ctx)
	if err != nil || len(open) != 1 {
		return prstate.ID{}, cmp.Or[error](err, &InvalidError{
			Text: fmt.Sprintf("%d pull requests are being watched; name one by its number or address", len(open)),
		})
	}
	return open[0].ID, nil
}

// repositoryFor returns the repository that a bare pull request number is in. It picks the repository of the project
// at path, else the only repository with a known pull request of that number, else the repository of the only project.
func (s *Service) repositoryFor(ctx context.Context, number int, path string) (string, error) {
	repositories, err := s.store.Repositories(ctx)
	known, knownErr := s.store.PullsNumbered(ctx, number)
	repositories = slices.DeleteFunc(repositories, func(r prstate.Repository) bool { return r.Path == "" })
	here := slices.IndexFunc(repositories, func(r prstate.Repository) bool {
		return strings.HasPrefix(path+"/", r.Path+"/")
	})
	err = errors.Join(err, knownErr)
	switch {
	case err != nil:
		return "", err
	case here >= 0:
		return repositories[here].Name, nil
	case len(known) == 1:
		return known[0].Repository, nil
	case len(repositories) == 1:
		return repositories[0].Name, nil
	case len(repositories) == 0:
		const text = "the daemon has seen no project whose origin is on %s; set %s, and start it"
		return "", &InvalidError{Text: fmt.Sprintf(text, s.hosts.Titles(), s.hosts.TokenKeys())}
	}
	return "", &InvalidError{
		Text: fmt.Sprintf("say which repository is meant, as in %s#%d", repositories[0].Name, number),
	}
}
