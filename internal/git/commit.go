package git

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
)

// Identity is who a commit is by.
type Identity struct {
	Name, Email string
}

// GitConfig returns the identity as a section of a config file.
func (i Identity) GitConfig() string {
	return "[user]\n\tname = " + ConfigValue(i.Name) + "\n\temail = " + ConfigValue(i.Email) + "\n"
}

// OwnIdentity returns the identity that OpenSwarm uses where the user has set none.
func OwnIdentity() Identity { return Identity{Name: "OpenSwarm", Email: "openswarm@localhost"} }

// Commit describes a commit to make. In one worktree, the same description gives the same id.
type Commit struct {
	Tree, Parent string
	// Merged, if set, is a second parent.
	Merged  string
	Message string
	Time    time.Time
}

// Command returns the command that makes the commit in gitDir, with the author that the checkout by has set.
func (c Commit) Command(gitDir string, by Checkout) Command {
	in := OnObjects(gitDir, "commit-tree", c.Tree)
	for _, parent := range []string{c.Parent, c.Merged} {
		if parent != "" {
			in.Args = append(in.Args, "-p", parent)
		}
	}
	date := fmt.Sprintf("@%d +0000", max(c.Time.Unix(), 0))
	settings := slices.Concat(by.authorship, []string{
		"user.name\n" + by.Identity.Name, "user.email\n" + by.Identity.Email,
	})
	in.Env = slices.Concat(in.Env, configEnv(settings), []string{
		"GIT_AUTHOR_DATE=" + date, "GIT_COMMITTER_DATE=" + date,
	})
	in.Stdin = c.Message
	return in
}

// InternalCommit makes a commit that is never published, for a command that takes no tree.
func (r *Runner) InternalCommit(ctx context.Context, gitDir, tree, parent string) (string, error) {
	return r.Run(ctx,
		Commit{Tree: tree, Parent: parent, Message: "-"}.Command(gitDir,
			Checkout{Identity: Identity{Name: "scaffold", Email: "scaffold"}}))
}

// RecentSubjects returns the subjects of the latest commits that lead to commit, newest first.
// It leaves out merges and the commits of bots, whose subjects no person has worded.
func (r *Runner) RecentSubjects(ctx context.Context, gitDir, commit string, count int) ([]string, error) {
	const searchedPerKept = 5
	listing, err := r.Run(ctx, OnObjects(gitDir,
		"log", "-z", "--no-merges", "--format=%an <%ae>%n%s", fmt.Sprintf("-%d", searchedPerKept*count), commit, "--"))
	var subjects []string
	for _, entry := range SplitNUL(listing) {
		author, subject, _ := strings.Cut(entry, "\n")
		if len(subjects) < count && !strings.Contains(author, "[bot]") {
			subjects = append(subjects, subject)
		}
	}
	return subjects, err
}

// IsAncestor reports whether ancestor is in the history of commit.
func (r *Runner) IsAncestor(ctx context.Context, gitDir, ancestor, commit string) (bool, error) {
	_, err := r.Run(ctx, OnObjects(gitDir, "merge-base", "--is-ancestor", ancestor, commit))
	if AnsweredNo(err) {
		return false, nil
	}
	return err == nil, err
}

// ObjectID matches the full name of an object.
var ObjectID = regexp.MustCompile(`^[0-9a-f]{40}$`)
