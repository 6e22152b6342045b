// Package publish turns a worktree's trees into commits and pushes them. Every push is safe to repeat, and none
// replaces a commit that the worktree did not push.
package publish

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/openswarm/openswarm/internal/git"
	"github.com/openswarm/openswarm/internal/lazyregexp"
	"github.com/openswarm/openswarm/internal/workspace/mirror"
)

const (
	// maxBranchNames bounds the search for a name that nobody else has taken.
	maxBranchNames = 50
	// staleLease is in the report of a push whose branch was not as expected.
	staleLease = "(stale info)"
	// quietReceiver keeps the checkout's hooks and housekeeping from running on our push.
	quietReceiver = "git -c core.hooksPath=/dev/null -c receive.autogc=false -c receive.denyCurrentBranch=refuse " +
		"receive-pack"
)

// lostRace matches a branch that moved during the push, so that the next push will know better.
// That may be our own doing: git sends a request again if the connection drops before the reply.
var lostRace = lazyregexp.New(`cannot lock ref '[^']+': (reference already exists|is at \w+ but expected)`)

// nameClash matches a branch whose name is a folder of the wanted name, or the reverse.
var nameClash = lazyregexp.New(`'refs/heads/([^']+)' exists; cannot create`)

// Publisher makes and pushes the commits of one worktree.
type Publisher struct {
	Git *git.Runner
	// GitDir is the worktree's git directory, which has the trees.
	GitDir string
	// Base is what the trees build on, and Layout is how it was unfolded.
	Base   mirror.Base
	Layout mirror.Layout
}

// Request is a commit to publish as a branch.
type Request struct {
	git.Commit
	// Earlier commits, if any, go between the Commit and its Parent. Their own parents are filled in.
	Earlier  []git.Commit
	Branch   string
	Checkout git.Checkout
	// ToOrigin pushes to the checkout's origin, not to the checkout itself.
	ToOrigin bool
	Token    string
	Journal  Journal
}

// destination returns where the request pushes to, and git's options for that.
func (req Request) destination() (to git.Remote, options []string) {
	if req.ToOrigin {
		return req.Checkout.PushRemote(req.Token), nil
	}
	return git.Remote{Address: req.Checkout.Path}, []string{"--receive-pack", quietReceiver}
}

// Journal is the caller's record of pushes whose outcome may never be heard. The zero value records nothing.
type Journal struct {
	// Attempted are this worktree's earlier pushes. A branch that is still at one of them may be replaced.
	Attempted []BranchPush
	// Record is called before each push, which is not made if it fails.
	Record func(context.Context, BranchPush) error
}

// BranchPush is a push of a commit to a branch.
type BranchPush struct {
	Branch, Commit string
}

func (j Journal) record(ctx context.Context, branch, commit string) error {
	if j.Record == nil {
		return nil
	}
	return j.Record(ctx, BranchPush{Branch: branch, Commit: commit})
}

// Push publishes the commit and returns the branch's name. The name gets a number if the wanted branch has someone
// else's commit. Push is safe to repeat, and only ever replaces a commit that this worktree pushed.
func (p Publisher) Push(ctx context.Context, req Request) (string, error) {
	req.ToOrigin = req.ToOrigin || req.Checkout.AddressOnly
	commit, err := p.prepareCommit(ctx, req)
	if err != nil {
		return "", err
	}
	return p.pushCommit(ctx, req, commit)
}

// prepareCommit makes the commit. What it keeps in Git LFS is sent ahead, so that no branch ever points to what is not
// there.
func (p Publisher) prepareCommit(ctx context.Context, req Request) (string, error) {
	var all folded
	tip := req.Parent
	for _, commit := range slices.Concat(req.Earlier, []git.Commit{req.Commit}) {
		folded, err := p.fold(ctx, commit.Tree)
		if err != nil {
			return "", err
		}
		all.usesLFS, all.objects = all.usesLFS || folded.usesLFS, append(all.objects, folded.objects...)
		commit.Tree, commit.Parent = folded.tree, tip
		tip, err = p.commitAsUser(ctx, commit, req.Checkout)
		if err != nil {
			return "", err
		}
	}
	all.objects = slices.Compact(slices.Sorted(slices.Values(all.objects)))
	return tip, p.sendLFS(ctx, req, all)
}

// push sets expected.branch to commit, if the branch is at expected.commit.
// An empty expected.commit demands that the branch does not exist.
func (p Publisher) push(
	ctx context.Context, to git.Remote, options []string, commit string, expected pushed,
) (report string, err error) {
	ref := "refs/heads/" + expected.branch
	return p.Git.AtRemote(ctx, p.GitDir, to, slices.Concat(
		[]string{
			"push", "--porcelain", "--progress", "--no-follow-tags", "--no-signed", "--recurse-submodules=no",
			"--force-with-lease=" + ref + ":" + expected.commit,
		},
		options, []string{"--", to.Address, commit + ":" + ref})...)
}

// rejection returns the error of a push, as a [*git.RefusedError] if the remote would turn it down again.
func rejection(branch, report string, err error) error {
	_, why, rejected := strings.Cut(report, "[remote rejected]")
	if !rejected || lostRace().MatchString(err.Error()) {
		return err
	}
	if clash := nameClash().FindStringSubmatch(err.Error()); clash != nil {
		return &git.RefusedError{
			Reason: fmt.Sprintf("a branch called %s keeps git from creating %s; rename it", clash[1], branch),
			Branch: branch,
		}
	}
	why, _, _ = strings.Cut(why, "\n")
	return &git.RefusedError{Reason: fmt.Sprintf("the branch %s was refused%s: %v", branch, why, err), Branch: branch}
}

func (p Publisher) pushCommit(ctx context.Context, req Request, commit string) (string, error) {
	to, options := req.destination()
	last, err := p.lastPush(to.Address)
	if err != nil {
		return "", err
	}
	repeated := last.commit == commit
	if repeated {
		last.commit = "" // push it again if its branch has been deleted since
	}

	tries := []pushed{last}
	for _, attempted := range req.Journal.Attempted {
		if attempted.Commit != commit {
			tries = append(tries, pushed{branch: attempted.Branch, commit: attempted.Commit})
		}
	}
	for _, branch := range namesLike(req.Branch) {
		tries = append(tries, pushed{branch: branch})
	}
	for _, expected := range tries {
		if expected.branch == "" {
			continue
		}
		if err := req.Journal.record(ctx, expected.branch, commit); err != nil {
			return "", err
		}
		report, err := p.push(ctx, to, options, commit, expected)
		switch {
		case err == nil:
			record := commit + " " + expected.branch + " " + git.WithoutPassword(to.Address)
			return expected.branch, os.WriteFile(PushFile(p.GitDir), []byte(record), 0o600)
		case strings.Contains(report, staleLease) && repeated:
			return last.branch, nil // someone has built on it
		case strings.Contains(report, staleLease):
			if twin, err := p.findEarlierPush(ctx, to, expected.branch, commit); twin != "" || err != nil {
				return expected.branch, err
			}
		default:
			return "", rejection(expected.branch, report, err)
		}
	}
	return "", namesAreTaken(req.Branch)
}

type pushed struct {
	commit, branch string
}

// PushFile returns the file in which a worktree's git directory records its last push.
func PushFile(gitDir string) string { return filepath.Join(gitDir, "pushed") }

// lastPush returns what this worktree last pushed to address, if anything.
func (p Publisher) lastPush(address string) (pushed, error) {
	content, err := os.ReadFile(PushFile(p.GitDir))
	if errors.Is(err, fs.ErrNotExist) {
		return pushed{}, nil
	}
	fields := strings.SplitN(string(content), " ", 3)
	if len(fields) == 3 && fields[2] == git.WithoutPassword(address) {
		return pushed{commit: fields[0], branch: fields[1]}, nil
	}
	return pushed{}, err
}
