package workspace

import (
	"context"
	"fmt"
	"slices"
	"time"
)

// signingSilence leaves time to touch a hardware key, and ends a question that nobody answers.
const signingSilence = time.Minute

// Commit describes a commit to make. In one worktree, the same description gives the same id.
type Commit struct {
	Tree, Parent string
	// Merged, if set, is a second parent.
	Merged  string
	Message string
	Time    time.Time
}

func (c Commit) invocation(gitDir string, by Checkout) invocation {
	in := onObjects(gitDir, "commit-tree", c.Tree)
	for _, parent := range []string{c.Parent, c.Merged} {
		if parent != "" {
			in.args = append(in.args, "-p", parent)
		}
	}
	date := fmt.Sprintf("@%d +0000", max(c.Time.Unix(), 0))
	settings := slices.Concat(by.authorship, []string{"user.name\n" + by.Identity.Name, "user.email\n" + by.Identity.Email})
	in.env = slices.Concat(in.env, settingsEnv(settings), []string{"GIT_AUTHOR_DATE=" + date, "GIT_COMMITTER_DATE=" + date})
	in.stdin = c.Message
	return in
}

// scaffoldCommit makes a commit that is never published, for a command that takes no tree.
func (m *Manager) scaffoldCommit(ctx context.Context, gitDir, tree, parent string) (string, error) {
	return m.git(ctx, Commit{Tree: tree, Parent: parent, Message: "-"}.invocation(gitDir, Checkout{Identity: Identity{Name: "scaffold", Email: "scaffold"}}))
}

// signature pairs a commit with its signed twin. Signing again would give another
// id, and a push that is repeated would then take our own branch for someone else's.
type signature struct {
	Unsigned string `json:"unsigned"`
	Signed   string `json:"signed"`
}

// commitAsUser makes the commit as git would in the user's checkout, signed if theirs are.
func (w *Worktree) commitAsUser(ctx context.Context, c Commit, by Checkout) (string, error) {
	in := c.invocation(w.gitDir, by)
	unsigned, err := w.manager.git(ctx, in)
	if err != nil || !by.signs {
		return unsigned, err
	}
	made, err := readNote[[]signature](w.gitDir, signaturesNote)
	if err != nil {
		return "", err
	}
	if i := slices.IndexFunc(made, func(s signature) bool { return s.Unsigned == unsigned }); i >= 0 {
		return made[i].Signed, nil
	}
	in.args, in.dir, in.silence = append(in.args, "--gpg-sign"), by.Path, signingSilence
	signed, err := w.manager.git(ctx, in)
	if err != nil {
		return "", refusal(ctx, err, "cannot sign the commit, as commit.gpgSign demands in %s; unlock the key in its agent, since nobody can be asked for a passphrase", by.Path)
	}
	return signed, writeNote(w.gitDir, signaturesNote, append(made, signature{Unsigned: unsigned, Signed: signed}))
}
