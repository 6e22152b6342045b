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
	"time"
	"unicode/utf8"

	"github.com/gosimple/unidecode"
)

const (
	maxSlugLength = 40
	// maxBranchNames bounds the search for a name that nobody else has taken.
	maxBranchNames = 50
	// quietReceiver keeps the checkout's hooks and housekeeping from running on our push.
	quietReceiver = "git -c core.hooksPath=/dev/null -c receive.autogc=false -c receive.denyCurrentBranch=refuse receive-pack"
)

var notInSlug = regexp.MustCompile(`[^a-z0-9]+`)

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

// Commit describes a commit to make. The same description gives the same id.
type Commit struct {
	Tree, Parent string
	Message      string
	Time         time.Time
}

func (w *Worktree) commit(ctx context.Context, c Commit, by Checkout) (string, error) {
	in := w.objects("commit-tree", "-p", c.Parent, c.Tree)
	in.options = append(in.options, "-c", "user.name="+by.Identity.Name, "-c", "user.email="+by.Identity.Email)
	date := fmt.Sprintf("@%d +0000", max(c.Time.Unix(), 0))
	in.env = append(in.env, "GIT_AUTHOR_DATE="+date, "GIT_COMMITTER_DATE="+date)
	in.stdin = c.Message
	return w.manager.git(ctx, in)
}

// Push is a commit to publish as a branch.
type Push struct {
	Commit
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
	commit, err := w.commit(ctx, p.Commit, p.Checkout)
	if err != nil {
		return "", err
	}
	to, options := remote{address: p.Checkout.Path}, []string{"--receive-pack", quietReceiver}
	if p.ToOrigin {
		to, options = remote{address: p.Checkout.pushURL, token: p.Token, transport: p.Checkout.transport}, nil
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
		ref := "refs/heads/" + expected.branch
		// With an empty commit, the lease demands that the branch does not exist.
		report, err := w.manager.atRemote(ctx, w.gitDir, to, slices.Concat(
			[]string{"push", "--porcelain", "--progress", "--no-follow-tags", "--no-signed", "--recurse-submodules=no", "--force-with-lease=" + ref + ":" + expected.commit},
			options, []string{"--", to.address, commit + ":" + ref})...)
		switch {
		case err == nil:
			return expected.branch, os.WriteFile(w.pushFile(), []byte(commit+" "+expected.branch+" "+addressKey(to.address)), 0o600)
		case strings.Contains(report, "(stale info)") && repeated:
			return last.branch, nil // someone has built on it
		case strings.Contains(report, "(stale info)"):
		case strings.Contains(err.Error(), "'refs/heads/swarm' exists"):
			return "", &RefusedError{Reason: "a branch called swarm keeps git from creating " + expected.branch + "; rename it"}
		case strings.Contains(report, "[remote rejected]"):
			_, why, _ := strings.Cut(report, "[remote rejected]")
			why, _, _ = strings.Cut(why, "\n")
			return "", &RefusedError{Reason: fmt.Sprintf("the branch %s was refused%s: %v", expected.branch, why, err)}
		default:
			return "", err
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
