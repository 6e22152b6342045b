package squads

import (
	"context"
	"path/filepath"
	"strings"

	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/control"
	"github.com/openswarm/openswarm/internal/kind/operation"
	"github.com/openswarm/openswarm/internal/squad"
)

// resolveProject returns the request with its Project and ClientDir as they are stored.
// It refuses one that is sure to read a repository which the config does not allow.
func (s Service) resolveProject(ctx context.Context, request squad.Request) (_ squad.Request, err error) {
	named, clientDir := strings.TrimSpace(request.Project), request.ClientDir
	request.Project, request.ClientDir = "", ""
	switch {
	case strings.EqualFold(named, squad.NoProject):
	case named != "":
		request.Project, err = s.findProject(named, clientDir)
	case request.Squad == "": // the squad that is chosen may need it
		request.ClientDir = repositoryAt(clientDir)
	case s.library().NeedsProject(ctx, request.Squad):
		request.Project = repositoryAt(clientDir)
	}
	if err != nil || request.Project == "" {
		return request, err
	}
	if _, allowed := s.core.Config().ProjectOfCheckout(request.Project); !allowed {
		return request, control.Invalid("%v", operation.NotAllowed(request.Project))
	}
	return request, nil
}

// repositoryAt returns the root of the repository that dir is in, or "" if dir is empty or in none.
func repositoryAt(dir string) string {
	if dir == "" {
		return ""
	}
	root, _ := config.RepositoryAround(dir) // a client may work anywhere
	return root
}

// findProject returns the checkout or the address that a person means: by a project's name or URL, or by a folder in
// a checkout. Someone who names the project in whose linked worktree they work means that worktree.
func (s Service) findProject(named, clientDir string) (string, error) {
	cfg := s.core.Config()
	if address := strings.TrimRight(named, "/"); cfg.Allows(address) {
		return address, nil
	}
	path, unknownName := s.core.ProjectPath(named)
	if unknownName == nil {
		here := repositoryAt(clientDir)
		if project, allowed := cfg.ProjectOfCheckout(here); allowed && project.Path == path {
			return here, nil
		}
		return path, nil
	}
	dir := named
	switch {
	case filepath.IsAbs(named), strings.HasPrefix(named, "~/"):
	case clientDir != "" && (strings.HasPrefix(named, ".") || strings.Contains(named, "/")):
		dir = filepath.Join(clientDir, named)
	default:
		return "", control.Invalid("cannot use the project %.80q: %v", named, unknownName)
	}
	if root := repositoryAt(dir); root != "" {
		return root, nil
	}
	return "", control.Invalid("%.200q is neither an allowed project nor a folder in a git repository; "+
		"correct it, or give the project's name", named)
}
