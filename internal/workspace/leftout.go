package workspace

import (
	"context"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/openswarm/openswarm/internal/artifact"
	"github.com/openswarm/openswarm/internal/git"
	"github.com/openswarm/openswarm/internal/safefs"
	"github.com/openswarm/openswarm/internal/workspace/note"
	"github.com/openswarm/openswarm/pkg/flow"
)

// unstored is what a worktree's folder has and our index lacks, apart from
// leftovers and installed dependencies.
type unstored struct {
	safefs.Contents
	// sources are the files in Contents that look written rather than built, sorted.
	sources []string
}

func (w *Worktree) findUnstored(ctx context.Context) (unstored, error) {
	all, err := w.scan()
	if err != nil {
		return unstored{}, err
	}
	listing, err := w.run(ctx, "ls-files", "-z")
	if err != nil {
		return unstored{}, err
	}
	known, err := note.Read[leftovers](w.gitDir, leftoversNote)
	if err != nil {
		return unstored{}, err
	}
	tracked := git.SplitNUL(listing)
	accountedFor := map[string]bool{}
	for _, name := range slices.Concat(tracked, known.Generated) {
		accountedFor[name] = true
	}
	found := unstored{Contents: all}
	err = w.withFiles(func(f safefs.Dir) error {
		project := artifact.NewProject(f.FS(), tracked)
		isExpected := func(name string) bool {
			return accountedFor[name] || project.IsInstalled(name) || known.cover(f, name) || known.inClone(name)
		}
		found.Files = slices.DeleteFunc(found.Files, isExpected)
		found.EmptyFolders = slices.DeleteFunc(found.EmptyFolders, isExpected)
		found.ShutFolders = slices.DeleteFunc(found.ShutFolders, isExpected)
		for _, name := range found.Files {
			if project.IsSource(name) {
				found.sources = append(found.sources, name)
			}
		}
		return nil
	})
	slices.Sort(found.sources)
	return found, err
}

func (w *Worktree) unstoredSources(ctx context.Context) ([]string, error) {
	found, err := w.findUnstored(ctx)
	return found.sources, err
}

// LeftOut returns what the last snapshot lacks, though its author may take it for part of the work.
// It passes over build output, dependencies, and the files of setup and copy.
func (w *Worktree) LeftOut(ctx context.Context) (flow.LeftOut, error) {
	found, err := w.findUnstored(ctx)
	if err != nil {
		return flow.LeftOut{}, err
	}
	rules, err := w.ignoringRules(ctx, slices.Concat(found.Files, found.EmptyFolders, found.ShutFolders))
	if err != nil {
		return flow.LeftOut{}, err
	}
	submodules, err := w.Submodules()
	if err != nil {
		return flow.LeftOut{}, err
	}

	var left flow.LeftOut
	report := func(name, text string) { left.Files = append(left.Files, flow.Finding{Path: name, Text: text}) }
	for _, name := range w.removedBlockers {
		report(name, "was a pipe or a link on which git would hang, and has been removed")
	}
	w.removedBlockers = nil
	for _, name := range found.sources {
		if rule := rules[name]; rule != "" {
			report(name, "is not published, since git ignores it by "+rule)
		}
	}
	for _, name := range found.ShutFolders {
		if rules[name] == "" {
			report(name, "is not published, since the folder cannot be read")
		}
	}
	for _, name := range found.EmptyFolders {
		if rules[name] == "" && name != "." && !slices.Contains(submodules, name) {
			left.EmptyFolders = append(left.EmptyFolders, name)
		}
	}
	err = w.withFiles(func(f safefs.Dir) error {
		for _, name := range found.Files {
			if rules[name] == "" {
				report(name, "is not published, since "+whyUnstorable(f, name))
			}
		}
		return nil
	})
	return left, err
}

func whyUnstorable(f safefs.Dir, name string) string {
	info, err := f.Lstat(name)
	switch {
	case err == nil && info.Mode().Type()&^fs.ModeSymlink != 0:
		return "git cannot store a pipe, a socket or a device"
	case err != nil, !f.ReadyToStore(name):
		return "it cannot be read"
	}
	return "git refuses its name"
}

// ignoringRules maps each of names that git ignores to a description of the rule that ignores it.
func (w *Worktree) ignoringRules(ctx context.Context, names []string) (map[string]string, error) {
	rules := map[string]string{}
	if len(names) == 0 {
		return rules, nil
	}
	check := w.command("check-ignore", "--no-index", "--verbose", "-z", "--stdin")
	check.Stdin = "./" + strings.Join(names, "\x00./") + "\x00" // or git would read a leading colon as magic
	answers, err := w.git.Run(ctx, check)
	if err != nil && !git.AnsweredNo(err) {
		return nil, err
	}
	// Each answer has four fields: the rule's file, its line, its pattern and the path.
	for answer := range slices.Chunk(git.SplitNUL(answers), 4) {
		file, pattern, name := answer[0], answer[2], path.Clean(answer[3])
		if path.Base(file) != ".gitignore" {
			file = "the user's own excludes"
		}
		if !strings.HasPrefix(pattern, "!") {
			rules[name] = fmt.Sprintf("%q in %s", pattern, file)
		}
	}
	return rules, nil
}
