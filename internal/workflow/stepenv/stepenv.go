// Package stepenv lays out what a workflow's agents expect around the worktree:
// branches and an origin, a gh, their own files and a progress file. All of it
// is made anew for each step, from what the run has stored.
package stepenv

import (
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/openswarm/openswarm/internal/execenv"
	"github.com/openswarm/openswarm/internal/runtimes/harness"
	"github.com/openswarm/openswarm/internal/safefs"
	"github.com/openswarm/openswarm/internal/userfile"
	"github.com/openswarm/openswarm/internal/workflow/definition"
	"github.com/openswarm/openswarm/internal/workflow/gh"
	"github.com/openswarm/openswarm/internal/workspace"
	"github.com/openswarm/openswarm/pkg/flow"
)

const (
	// maxProgressBytes is how much of a progress file's end is kept.
	maxProgressBytes = 256 << 10
	maxPullBytes     = 8 << 20
	ghFile           = "bin/gh"
	pullFile         = "pull.json"
	originFolder     = "origin.git"
)

// Env is the environment of one task's steps. It is not safe for concurrent use.
type Env struct {
	worktree *workspace.Worktree
	// The agents can read given, and write shared.
	given, shared string

	// These are set while it is laid out.
	program string
	refs    workspace.Refs
	loose   []string
}

// New returns the environment around a task's worktree.
func New(worktree *workspace.Worktree) *Env {
	e := &Env{}
	e.MoveTo(worktree)
	return e
}

// MoveTo puts the environment around another checkout of the task, where it is yet to be laid out.
func (e *Env) MoveTo(worktree *workspace.Worktree) {
	dir := filepath.Join(worktree.PrivateDir(), "stepenv")
	*e = Env{worktree: worktree, given: filepath.Join(dir, "given"), shared: filepath.Join(dir, "shared")}
}

// Repo returns the worktree's path.
func (e *Env) Repo() string { return e.worktree.Dir }

// BaseBranch returns what the agents' git calls the base.
func (e *Env) BaseBranch() string { return e.worktree.BaseBranch() }

// AgentDir returns the folder with the Files of a [Layout].
func (e *Env) AgentDir() string { return filepath.Join(e.given, "agent") }

// GH returns the path of the stand-in for `gh`. A login shell needs that path, since it has a PATH of its own.
func (e *Env) GH() string { return filepath.Join(e.given, ghFile) }

// Note is a progress file.
type Note = workspace.LooseFile

// Layout is what a step finds.
type Layout struct {
	// Branch, if set, is checked out. It has the Commits.
	Branch  string
	Commits []flow.Commit
	Files   []definition.File
	Notes   []Note
	Pull    gh.Pull
}

// Lay lays the environment out for one call or command, which [Env.Clear] must follow.
// It returns the branch that is checked out.
func (e *Env) Lay(ctx context.Context, layout Layout) (branch string, err error) {
	for _, dir := range []string{e.given, e.shared} {
		if err := safefs.RemoveAll(dir); err != nil {
			return "", err
		}
	}
	e.loose, err = e.worktree.PutLoose(ctx, layout.Notes)
	if err != nil {
		return "", err
	}
	e.refs, err = e.worktree.Branch(ctx, workspace.Branching{
		Work: layout.Branch, Commits: layout.Commits, Origin: filepath.Join(e.shared, originFolder),
	})
	if err != nil {
		return "", err
	}
	for _, file := range layout.Files {
		if err := put(e.AgentDir(), file); err != nil {
			return "", err
		}
	}
	return e.refs.Work, e.installGH(layout.Pull)
}

// installGH writes the stand-in for `gh`, and the record of the pull request on which it acts.
func (e *Env) installGH(pull gh.Pull) error {
	program, err := os.Executable()
	if err != nil {
		return err
	}
	record, err := json.Marshal(gh.Record{Pull: pull, Base: e.refs.Base, BaseCommit: e.refs.BaseCommit, Head: e.refs.Work})
	if err != nil {
		return err
	}
	recordFile := filepath.Join(e.shared, pullFile)
	if err := os.WriteFile(recordFile, record, 0o600); err != nil {
		return err
	}
	script := fmt.Appendf(nil, "#!/bin/sh\nexec %s %s %s \"$@\"\n", shellWord(program), gh.Flag, shellWord(recordFile))
	if err := put(e.given, definition.File{Path: ghFile, Content: script}); err != nil {
		return err
	}
	e.program = program
	return nil
}

func shellWord(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }

func put(dir string, file definition.File) error {
	path, mode := filepath.Join(dir, file.Path), fs.FileMode(0o600)
	content, isScript := userfile.AsScript(file.Path, file.Content)
	if file.Executable || isScript {
		mode = 0o700
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return os.WriteFile(path, content, mode)
}

// Left is what a step has left in the environment. All of it is outside text.
type Left struct {
	workspace.Moves
	// Notes lacks any that was deleted, and Pull is nil if its record was spoilt.
	Notes []Note
	Pull  *gh.Pull
}

// Clear takes the progress files out of the worktree, and reads what the step has left.
func (e *Env) Clear() (left Left, err error) {
	e.program = ""
	shared, err := os.OpenRoot(e.shared)
	if err != nil {
		return left, err
	}
	defer shared.Close()
	origin, err := fs.Sub(shared.FS(), originFolder)
	if err != nil {
		return left, err
	}
	left.Moves = e.worktree.Moves(e.refs, origin)
	var record gh.Record
	if json.Unmarshal(harness.ReadInside(e.shared, pullFile, maxPullBytes), &record) == nil {
		left.Pull = &record.Pull
	}
	left.Notes, err = e.worktree.TakeLoose(e.loose, maxProgressBytes)
	return left, err
}

// Access implements [execenv.Fixture]. It is zero unless the environment is laid out.
func (e *Env) Access() execenv.Access {
	if e.program == "" {
		return execenv.Access{}
	}
	opened := []string{e.AgentDir()}
	for _, name := range e.loose {
		opened = append(opened, filepath.Join(e.Repo(), name))
	}
	return execenv.Access{
		Read: []string{e.given, e.program, e.worktree.OwnObjects()}, Write: []string{e.shared},
		Opened: opened, Bin: filepath.Dir(e.GH()),
	}
}
