package config

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Project is a repository that OpenSwarm may work on. The methods of [Config]
// return it with the defaults filled in.
type Project struct {
	Name string `yaml:"name"`
	// Path is absolute and has no symbolic links. A project without a checkout has its URL here too.
	Path       string `yaml:"path"`
	URL        string `yaml:"url"`
	BaseBranch string `yaml:"baseBranch"`
	// TrackerProject is the tracker's project whose issues belong here. [Service.ProjectKey] is its key.
	TrackerProject string `yaml:"-"`
	Recipe
	PullRequest ProjectPullRequest `yaml:"pullRequest"`
	// Copy names ignored files of the checkout, from its root, that each worktree gets.
	Copy OneOrMany `yaml:"copy"`
	// ProtectedPaths replaces the config's overall protected paths for this project.
	ProtectedPaths   OneOrMany `yaml:"protectedPaths"`
	TrustAgentConfig bool      `yaml:"trustAgentConfig"`
	// Sandbox adds to what the whole config opens.
	Sandbox NetworkGrants `yaml:"sandbox"`
	Proof   string        `oneOf:"off report required" yaml:"proof"`
	// Workflow, if set, takes the place of the pair pipeline.
	Workflow string `yaml:"workflow"`
	// Lessons is nil for the default, which is on.
	Lessons *bool `yaml:"lessons"`

	MaxAttempts        Count            `yaml:"maxAttempts"`
	MaxIterations      Count            `yaml:"maxIterations"`
	MaxConcurrentTasks Count            `yaml:"maxConcurrentTasks"`
	RateLimit          ProjectRateLimit `yaml:"rateLimit"`
	Roles              Roles            `yaml:"roles"`
	Budget             Budget           `yaml:"budget"`
}

// HasLessons reports whether the project learns from its pull requests, and gives its agents what it has learnt.
func (p Project) HasLessons() bool { return p.Lessons == nil || *p.Lessons }

// The values of a project's Proof.
const (
	ProofOff      = "off"
	proofReport   = "report"
	ProofRequired = "required"
)

// ProjectRateLimit is a project's share of the rolling window.
type ProjectRateLimit struct {
	MaxTasksPerProject Count `yaml:"maxTasksPerProject"`
}

// AllowedProjects lists every project. It looks into the allowed folders anew,
// so a repository that was cloned since start-up is among them.
func (c *Config) AllowedProjects() []Project {
	var paths []string
	for _, project := range c.Projects {
		paths = append(paths, project.Path)
	}
	for _, root := range c.Autonomous.AllowedProjects {
		paths = append(paths, repositoriesAt(root)...)
	}
	var projects []Project
	for i, path := range paths {
		if !slices.Contains(paths[:i], path) {
			projects = append(projects, c.ProjectAt(path))
		}
	}
	return projects
}

// Allows reports whether the repository at a resolved path is a project.
func (c *Config) Allows(path string) bool {
	return slices.ContainsFunc(c.AllowedProjects(), func(p Project) bool { return p.Path == path })
}

// ProjectOfCheckout returns the project at a resolved path, or the one of which that is a linked worktree.
func (c *Config) ProjectOfCheckout(path string) (project Project, allowed bool) {
	if !c.Allows(path) {
		path = cmp.Or(mainCheckout(path), path)
	}
	return c.ProjectAt(path), c.Allows(path)
}

// ProjectAt returns the settings for the repository at a resolved path, whether
// or not it is allowed.
func (c *Config) ProjectAt(path string) Project {
	project := Project{Path: path}
	if i := slices.IndexFunc(c.Projects, func(p Project) bool { return p.Path == path }); i >= 0 {
		project = c.Projects[i]
	} else if main := mainCheckout(path); main != "" {
		project = c.ProjectAt(main)
		project.Name, project.Path, project.TrackerProject = "", path, ""
	}
	auto := c.Autonomous
	project.Name = cmp.Or(project.Name, defaultName(path))
	project.ProtectedPaths = c.protectedPaths(project)
	project.Proof = cmp.Or(project.Proof, proofReport)
	project.PullRequest.MaxOpen = cmp.Or(project.PullRequest.MaxOpen, defaultMaxOpen)
	project.PullRequest.Merge = cmp.Or(project.PullRequest.Merge, MergeOff)
	project.MaxAttempts = cmp.Or(project.MaxAttempts, auto.MaxAttempts)
	project.MaxIterations = cmp.Or(project.MaxIterations, auto.MaxIterations)
	project.MaxConcurrentTasks = cmp.Or(project.MaxConcurrentTasks, auto.projectSlots)
	project.RateLimit.MaxTasksPerProject = cmp.Or(project.RateLimit.MaxTasksPerProject, auto.RateLimit.MaxTasksPerProject)
	project.Budget.PerTaskUSD = cmp.Or(project.Budget.PerTaskUSD, auto.Budget.PerTaskUSD)
	project.Budget.PerTaskTokens = cmp.Or(project.Budget.PerTaskTokens, auto.Budget.PerTaskTokens)
	project.Budget.DailyUSD = cmp.Or(project.Budget.DailyUSD, auto.projectDailyUSD)
	return project
}

// repositoriesAt returns root if it is a repository, else the repositories
// directly in it. A symbolic link is not followed: it could lead anywhere.
func repositoriesAt(root string) []string {
	if isRepository(root) {
		return []string{root}
	}
	entries, _ := os.ReadDir(root) // a folder that has gone holds no projects
	var found []string
	for _, entry := range entries {
		if path := filepath.Join(root, entry.Name()); entry.IsDir() && isRepository(path) {
			found = append(found, path)
		}
	}
	return found
}

// mainCheckout returns the checkout of which path is a linked `git worktree`, or "".
func mainCheckout(path string) string {
	if !filepath.IsAbs(path) {
		return ""
	}
	link, _ := os.ReadFile(filepath.Join(path, ".git")) // in any other checkout it is a folder
	main, _, linked := strings.Cut(strings.TrimPrefix(string(link), "gitdir: "), "/.git/worktrees/")
	if !linked {
		return ""
	}
	main, err := resolve(main, path)
	if info, statErr := os.Stat(filepath.Join(main, ".git")); err != nil || statErr != nil || !info.IsDir() {
		return ""
	}
	return main
}

func isRepository(path string) bool {
	_, err := os.Stat(filepath.Join(path, ".git"))
	return err == nil
}

// RepositoryAround returns the resolved root of the repository that holds dir.
func RepositoryAround(dir string) (string, error) {
	path, err := resolve(dir, "")
	if err != nil {
		return "", &Error{Problems: []string{err.Error()}}
	}
	for root := path; ; root = filepath.Dir(root) {
		if isRepository(root) {
			return root, nil
		}
		if root == filepath.Dir(root) {
			return "", &Error{Problems: []string{path + " is not in a git repository; name one with --path"}}
		}
	}
}

// StricterProof returns whichever of two values of a project's Proof demands more.
func StricterProof(a, b string) string {
	rising := []string{ProofOff, proofReport, ProofRequired}
	if slices.Index(rising, a) > slices.Index(rising, b) {
		return a
	}
	return b
}

// OpensCode reports whether whoever can read below path can read a project, or another repository that it is in or
// has up to three folders down.
func (c *Config) OpensCode(path string) bool {
	resolved, err := filepath.EvalSymlinks(path)
	if err != nil {
		return false
	}
	for dir := resolved; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if isRepository(dir) {
			return true
		}
	}
	isBelow := func(project Project) bool {
		return strings.HasPrefix(project.Path, strings.TrimSuffix(resolved, "/")+"/")
	}
	const usualDepth = 3 // as in ~/src/github.com/acme/app
	return slices.ContainsFunc(c.AllowedProjects(), isBelow) || holdsRepository(resolved, usualDepth)
}

func holdsRepository(dir string, depth int) bool {
	if depth == 0 {
		return false
	}
	entries, _ := os.ReadDir(dir) // what we cannot list, no agent can
	return slices.ContainsFunc(entries, func(entry os.DirEntry) bool {
		path := filepath.Join(dir, entry.Name())
		return entry.IsDir() && (isRepository(path) || holdsRepository(path, depth-1))
	})
}
