package workspace

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/gosimple/unidecode"
)

const (
	maxSlugLength = 40
	// maxBranchNames bounds the search for a name that nobody else has taken.
	maxBranchNames = 50
	// staleLease is in the report of a push whose branch was not as expected.
	staleLease = "(stale info)"
	// quietReceiver keeps the checkout's hooks and housekeeping from running on our push.
	quietReceiver = "git -c core.hooksPath=/dev/null -c receive.autogc=false -c receive.denyCurrentBranch=refuse receive-pack"
)

var (
	notInSlug = regexp.MustCompile(`[^a-z0-9]+`)
	// lostRace matches a branch that moved during the push, so that the next push will know better.
	// That may be our own doing: git sends a request again if the connection drops before the reply.
	lostRace = regexp.MustCompile(`cannot lock ref '[^']+': (reference already exists|is at \w+ but expected)`)
)

// BranchName returns swarm/<identifier>-<slug>. A title in any script becomes
// ASCII; one without letters or digits adds nothing.
func BranchName(identifier, title string) string {
	title = title[:min(len(title), 8*maxSlugLength)]
	if utf8.RuneCountInString(title) < len(title) { // loading the tables takes 10 ms
		title = unidecode.Unidecode(title)
	}
	words := strings.Trim(notInSlug.ReplaceAllString(strings.ToLower(title), "-"), "-")
	if len(words) > maxSlugLength {
		words = words[:maxSlugLength+1]
		if lastBreak := strings.LastIndexByte(words, '-'); lastBreak > 0 {
			words = words[:lastBreak]
		}
		words = words[:min(len(words), maxSlugLength)]
	}
	return strings.TrimSuffix("swarm/"+identifier+"-"+words, "-")
}

// Push is a commit to publish as a branch.
type Push struct {
	Commit
	// Earlier commits, if any, go between it and its Parent. Their own parents are filled in.
	Earlier  []Commit
	Branch   string
	Checkout Checkout
	// ToOrigin pushes to the checkout's origin, not to the checkout itself.
	ToOrigin bool
	Token    string
}

// Push publishes the commit and returns the branch's name, which gets a number
// if someone else's commit is under the wanted one. It is safe to repeat, and
// only ever replaces a commit that this worktree pushed.
func (w *Worktree) Push(ctx context.Context, p Push) (string, error) {
	p.ToOrigin = p.ToOrigin || p.Checkout.standIn
	commit, err := w.readyCommit(ctx, p)
	if err != nil {
		return "", err
	}
	return w.pushCommit(ctx, p, commit)
}

// readyCommit makes the commit. What it keeps in Git LFS is sent ahead, so that no branch ever points to what is not there.
func (w *Worktree) readyCommit(ctx context.Context, p Push) (string, error) {
	var all folded
	tip := p.Parent
	for _, commit := range slices.Concat(p.Earlier, []Commit{p.Commit}) {
		folded, err := w.fold(ctx, commit.Tree)
		if err != nil {
			return "", err
		}
		all.usesLFS, all.objects = all.usesLFS || folded.usesLFS, append(all.objects, folded.objects...)
		commit.Tree, commit.Parent = folded.tree, tip
		if tip, err = w.commitAsUser(ctx, commit, p.Checkout); err != nil {
			return "", err
		}
	}
	all.objects = slices.Compact(slices.Sorted(slices.Values(all.objects)))
	return tip, w.sendLFS(ctx, p, all)
}

// push sets a branch to commit, if it is as expected. An empty commit there demands that it does not exist.
func (w *Worktree) push(ctx context.Context, to remote, options []string, commit string, expected pushed) (report string, err error) {
	ref := "refs/heads/" + expected.branch
	return w.manager.atRemote(ctx, w.gitDir, to, slices.Concat(
		[]string{"push", "--porcelain", "--progress", "--no-follow-tags", "--no-signed", "--recurse-submodules=no", "--force-with-lease=" + ref + ":" + expected.commit},
		options, []string{"--", to.address, commit + ":" + ref})...)
}

// rejection returns the error of a push, as a [*RefusedError] if the remote would turn it down again.
func rejection(branch, report string, err error) error {
	_, why, rejected := strings.Cut(report, "[remote rejected]")
	if !rejected || lostRace.MatchString(err.Error()) {
		return err
	}
	why, _, _ = strings.Cut(why, "\n")
	return &RefusedError{Reason: fmt.Sprintf("the branch %s was refused%s: %v", branch, why, err)}
}

func (w *Worktree) pushCommit(ctx context.Context, p Push, commit string) (string, error) {
	to, options := remote{address: p.Checkout.Path}, []string{"--receive-pack", quietReceiver}
	if p.ToOrigin {
		to, options = p.Checkout.origin(p.Checkout.pushURL, p.Token), nil
	}
	last, err := w.lastPush(to.address)
	if err != nil {
		return "", err
	}
	repeated := last.commit == commit
	if repeated {
		last.commit = "" // push it again if its branch has been deleted since
	}

	tries := []pushed{last}
	for n := 1; n <= maxBranchNames; n++ {
		tries = append(tries, pushed{branch: strings.TrimSuffix(fmt.Sprintf("%s-%d", p.Branch, n), "-1")})
	}
	for _, expected := range tries {
		if expected.branch == "" {
			continue
		}
		report, err := w.push(ctx, to, options, commit, expected)
		switch {
		case err == nil:
			return expected.branch, os.WriteFile(w.pushFile(), []byte(commit+" "+expected.branch+" "+addressKey(to.address)), 0o600)
		case strings.Contains(report, staleLease) && repeated:
			return last.branch, nil // someone has built on it
		case strings.Contains(report, staleLease):
			if twin, err := w.landed(ctx, to, expected.branch, commit); twin != "" || err != nil {
				return expected.branch, err
			}
		case strings.Contains(err.Error(), "'refs/heads/swarm' exists"):
			return "", &RefusedError{Reason: "a branch called swarm keeps git from creating " + expected.branch + "; rename it"}
		default:
			return "", rejection(expected.branch, report, err)
		}
	}
	return "", &RefusedError{Reason: fmt.Sprintf("%s and %d numbered branches like it already exist; delete some", p.Branch, maxBranchNames-1)}
}

type pushed struct {
	commit, branch string
}

func (w *Worktree) pushFile() string { return filepath.Join(w.gitDir, "pushed") }

// addressKey stands for an address, without any password that is in it.
func addressKey(address string) string { return passwordInURL.ReplaceAllString(address, "://") }

// lastPush returns what this worktree last pushed to address, if anything.
func (w *Worktree) lastPush(address string) (pushed, error) {
	content, err := os.ReadFile(w.pushFile())
	if errors.Is(err, fs.ErrNotExist) {
		return pushed{}, nil
	}
	if fields := strings.SplitN(string(content), " ", 3); len(fields) == 3 && fields[2] == addressKey(address) {
		return pushed{commit: fields[0], branch: fields[1]}, nil
	}
	return pushed{}, err
}
