// Package desk lays out what a workflow's agents expect around the worktree:
// branches and an origin, a gh, their own files and a progress file. All of it
// is made anew for each step, from what the run has stored.
package desk

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/openswarm/openswarm/internal/runtimes/harness"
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

// Desk is that of one task. It is not safe for concurrent use.
type Desk struct {
	worktree *workspace.Worktree
	// The agents can read given, and write shared.
	given, shared string

	// These are set while it is laid.
	program string
	refs    workspace.Refs
	loose   []string
}

// New returns a desk that keeps its files in dir.
func New(worktree *workspace.Worktree, dir string) *Desk {
	return &Desk{worktree: worktree, given: filepath.Join(dir, "given"), shared: filepath.Join(dir, "shared")}
}

// Repo returns the worktree's path.
func (d *Desk) Repo() string { return d.worktree.Dir }

// BaseBranch returns what the agents' git calls the base.
func (d *Desk) BaseBranch() string { return d.worktree.BaseBranch() }

// AgentDir returns the folder with the Files of a [Layout].
func (d *Desk) AgentDir() string { return filepath.Join(d.given, "agent") }

// GH returns the path of the stand-in, for a login shell, which has a PATH of its own.
func (d *Desk) GH() string { return filepath.Join(d.given, ghFile) }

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

// Lay readies the desk for one call or command, which [Desk.Clear] must follow. It returns the branch that is checked out.
func (d *Desk) Lay(ctx context.Context, layout Layout) (branch string, err error) {
	program, err := os.Executable()
	if err = errors.Join(err, workspace.RemoveAll(d.given), workspace.RemoveAll(d.shared)); err != nil {
		return "", err
	}
	if d.loose, err = d.worktree.PutLoose(ctx, layout.Notes); err != nil {
		return "", err
	}
	if d.refs, err = d.worktree.Branch(ctx, workspace.Branching{Work: layout.Branch, Commits: layout.Commits, Origin: filepath.Join(d.shared, originFolder)}); err != nil {
		return "", err
	}
	record := filepath.Join(d.shared, pullFile)
	pull, err := json.Marshal(gh.Record{Pull: layout.Pull, Base: d.refs.Base, BaseCommit: d.refs.BaseCommit, Head: d.refs.Work})
	err = errors.Join(err, os.WriteFile(record, pull, 0o600), put(d.given, definition.File{
		Path: ghFile, Executable: true, Content: fmt.Appendf(nil, "#!/bin/sh\nexec %s %s %s \"$@\"\n", shellWord(program), gh.Flag, shellWord(record)),
	}))
	for _, file := range layout.Files {
		err = errors.Join(err, put(d.AgentDir(), file))
	}
	if err == nil {
		d.program = program
	}
	return d.refs.Work, err
}

func shellWord(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }

func put(dir string, file definition.File) error {
	path, mode := filepath.Join(dir, file.Path), fs.FileMode(0o600)
	if file.Executable {
		mode = 0o700
	}
	return errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, file.Content, mode))
}

// Left is what a step has left on the desk. All of it is outside text.
type Left struct {
	workspace.Moves
	// Notes lacks any that was deleted, and Pull is nil if its record was spoilt.
	Notes []Note
	Pull  *gh.Pull
}

// Clear takes the progress files out of the worktree, and reads what the step has left.
func (d *Desk) Clear() (left Left, err error) {
	d.program = ""
	shared, err := os.OpenRoot(d.shared)
	if err != nil {
		return left, err
	}
	defer shared.Close()
	origin, err := fs.Sub(shared.FS(), originFolder)
	if err != nil {
		return left, err
	}
	left.Moves = d.worktree.Moves(d.refs, origin)
	var record gh.Record
	if json.Unmarshal(harness.ReadInside(d.shared, pullFile, maxPullBytes), &record) == nil {
		left.Pull = &record.Pull
	}
	left.Notes, err = d.worktree.TakeLoose(d.loose, maxProgressBytes)
	return left, err
}

// Access is what a process needs to use a desk.
type Access struct {
	Read, Write []string
	// Opened is what an agent is told to read, which its own file tools must reach too.
	Opened []string
	bin    string
}

// Env returns a copy of env whose PATH leads to the stand-in gh first.
func (a Access) Env(env []string) []string {
	env = slices.Clone(env)
	for i, entry := range env {
		if path, ok := strings.CutPrefix(entry, "PATH="); ok && a.bin != "" {
			env[i] = "PATH=" + a.bin + string(filepath.ListSeparator) + path
		}
	}
	return env
}

// Access is zero unless the desk is laid. A nil desk never is.
func (d *Desk) Access() Access {
	if d == nil || d.program == "" {
		return Access{}
	}
	opened := []string{d.AgentDir()}
	for _, name := range d.loose {
		opened = append(opened, filepath.Join(d.Repo(), name))
	}
	return Access{Read: []string{d.given, d.program, d.worktree.OwnObjects()}, Write: []string{d.shared}, Opened: opened, bin: filepath.Dir(d.GH())}
}
