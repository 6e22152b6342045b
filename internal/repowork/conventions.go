package repowork

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"go.uber.org/zap"

	"github.com/openswarm/openswarm/internal/codehost"
	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/convention"
	"github.com/openswarm/openswarm/internal/guard"
	"github.com/openswarm/openswarm/internal/recipe"
	"github.com/openswarm/openswarm/internal/recipe/load"
	"github.com/openswarm/openswarm/pkg/flow"
	"github.com/openswarm/openswarm/pkg/task"
)

const (
	// recentSubjects is how many commits show a repository's style.
	recentSubjects   = 20
	maxSubjectLength = 200
)

// Conventions are a repository's rules and habits for commits and pull requests.
type Conventions struct {
	flow.Conventions
	Style convention.Style
	// Settings are the config's, over the settings in the repository's own file.
	Settings config.PullRequest
}

// baseConventions is what the base of a run shows, which is read only once.
type baseConventions struct {
	commit string
	Conventions
}

// Conventions returns the conventions as of the task's base.
func (s *Stage) Conventions(ctx context.Context) (Conventions, error) {
	commit := cmp.Or(s.work.Base.RecipeCommit, s.Task.Progress.BaseCommit)
	if s.run.conventions.commit != commit {
		read, err := s.readConventions(ctx, commit)
		if err != nil {
			return Conventions{}, err
		}
		s.run.conventions = baseConventions{commit: commit, Conventions: read}
	}
	conventions := s.run.conventions.Conventions
	conventions.Settings = s.Project.PullRequest.Over(conventions.Settings)
	return conventions, nil
}

func (s *Stage) readConventions(ctx context.Context, commit string) (c Conventions, err error) {
	subjects, err := s.Worktree.RecentSubjects(ctx, commit, recentSubjects)
	if err != nil {
		return c, err
	}
	for _, subject := range subjects {
		c.Subjects = append(c.Subjects, flow.Clip(subject, maxSubjectLength))
	}
	c.Style = convention.StyleOf(subjects)
	c.Conventional = c.Style.Conventional

	files, err := s.Worktree.FilesIn(ctx, commit, convention.Folders()...)
	if err != nil {
		return c, err
	}
	c.Template, err = readFile(files, convention.FindTemplate(files.Paths), convention.ReadTemplate)
	if err != nil {
		return c, err
	}
	c.Guide, err = readFile(files, convention.FindGuide(files.Paths), convention.ReadGuide)
	if err != nil {
		return c, err
	}
	c.Settings, err = settingsIn(files)
	return c, err
}

// readFile returns the text of a file, or "" for an empty path.
func readFile(files recipe.Tree, path string, toText func([]byte) string) (string, error) {
	if path == "" {
		return "", nil
	}
	content, err := files.Read(path)
	return toText(content), err
}

func settingsIn(files recipe.Tree) (config.PullRequest, error) {
	file, err := load.RepositoryFile(files)
	if invalid, ok := errors.AsType[*config.Error](err); ok {
		err = flow.NeedsPerson(task.ReasonInvalidRecipe, "%v\nCorrect it on the base branch.", invalid)
	}
	return file.PullRequest, err
}

// LatestSettings returns the settings for pull requests as the base branch has them now, so that correcting them
// there lets finished work be published. The branch must just have been fetched, by [Stage.BranchContains].
func (s *Stage) LatestSettings(ctx context.Context) (config.PullRequest, error) {
	files, err := s.Worktree.Mirror().RootFiles(ctx, s.Task.Progress.BaseBranch)
	if err != nil {
		return config.PullRequest{}, err
	}
	inFile, err := settingsIn(files)
	return s.Project.PullRequest.Over(inFile), err
}

// BranchName returns the name that the task's branch is to have.
func (s *Stage) BranchName(settings config.PullRequest) string {
	return convention.Branch(settings.Branch, s.Task.ID, guard.Mask(s.Task.Title))
}

// BranchAdvice says how to give a task's branch another name.
const BranchAdvice = "set pullRequest.branch " +
	"in " + config.RecipeFile + " on the base branch, or in the project's config."

// ruleAgainstBranch returns why the run should not begin, if origin is known to refuse its branch.
// If origin cannot be asked, the push will tell.
func (s *Stage) ruleAgainstBranch(ctx context.Context, repository codehost.Repo) (task.Reason, error) {
	rules, hasRules := repository.(codehost.BranchRules)
	if !hasRules || !s.work.MakesBranch || s.Task.Progress.Extends != "" {
		return task.Reason{}, nil
	}
	conventions, err := s.Conventions(ctx)
	if err != nil {
		return task.Reason{}, err
	}
	branch := s.BranchName(conventions.Settings)
	ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	rule, err := rules.RuleAgainst(ctx, branch)
	if err != nil {
		s.Logger.Warn("cannot read the rules for the branch; going on", zap.String("task", s.Task.ID), zap.Error(err))
	}
	if rule == "" {
		return task.Reason{}, nil
	}
	return task.Reason{Code: task.ReasonPublishDenied, Text: fmt.Sprintf(
		"%s would refuse the branch %s, since %s.\nTo name it otherwise, %s", repository.Info().Title, branch, rule, BranchAdvice)}, nil
}

func (s *Stage) conventionsForFlow(ctx context.Context) (flow.Conventions, error) {
	conventions, err := s.Conventions(ctx)
	return conventions.Conventions, err
}
