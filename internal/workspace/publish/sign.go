package publish

import (
	"context"
	"slices"
	"time"

	"github.com/openswarm/openswarm/internal/git"
	"github.com/openswarm/openswarm/internal/workspace/note"
)

// signaturesNote, in a worktree's git directory, lists each [signature] that has been made.
const signaturesNote = "signatures.json"

// signingSilence leaves time to touch a hardware key, and ends a question that nobody answers.
const signingSilence = time.Minute

// signature pairs a commit with its signed twin. Signing again would give another
// id, and a push that is repeated would then take our own branch for someone else's.
type signature struct {
	Unsigned string `json:"unsigned"`
	Signed   string `json:"signed"`
}

// commitAsUser makes the commit as git would in the user's checkout, and signs it if the user's commits are signed.
func (p Publisher) commitAsUser(ctx context.Context, c git.Commit, by git.Checkout) (string, error) {
	in := c.Command(p.GitDir, by)
	unsigned, err := p.Git.Run(ctx, in)
	if err != nil || !by.Signs {
		return unsigned, err
	}
	made, err := note.Read[[]signature](p.GitDir, signaturesNote)
	if err != nil {
		return "", err
	}
	if i := slices.IndexFunc(made, func(s signature) bool { return s.Unsigned == unsigned }); i >= 0 {
		return made[i].Signed, nil
	}
	in.Args, in.Dir, in.Silence = append(in.Args, "--gpg-sign"), by.Path, signingSilence
	signed, err := p.Git.Run(ctx, in)
	if err != nil {
		return "", git.Refusal(ctx, err,
			"cannot sign the commit, as commit.gpgSign demands in %s; unlock the key in its agent, "+
				"since nobody can be asked for a passphrase", by.Path)
	}
	return signed, note.Write(p.GitDir, signaturesNote, append(made, signature{Unsigned: unsigned, Signed: signed}))
}
