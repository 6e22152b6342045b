package e2e_test

import (
	"os/exec"
	"sync/atomic"
	"testing"

	fakegithub "github.com/openswarm/openswarm/internal/fake/github"
	"github.com/openswarm/openswarm/pkg/task"
)

// withSigningKey has the user sign, under another name, in the folder of this project only.
func (w *world) withSigningKey(passphrase string) *world {
	w.t.Helper()
	w.withTools("ssh-keygen")
	w.check(exec.CommandContext(w.t.Context(), "ssh-keygen", "-q", "-t", "ed25519", "-a", "1", "-N", passphrase, "-f", w.dir.Dir+"/my key").Run())
	w.dir.Write(files{
		".gitconfig": "[user]\nname = At Home\nemail = home@example.com\n[includeIf \"gitdir:~/my app/\"]\npath = work.inc",
		"work.inc":   "[user]\nemail = work@example.com\nsigningKey = ~/my key\n[commit]\ngpgSign\n[gpg]\nformat = ssh",
		"signers":    "work@example.com " + w.dir.Read("my key.pub"),
	})
	w.repo.Git("config", "user.name", `Zoë "Z" Work`)
	return w
}

func TestTheCommitIsTheUsersOwnAndIsSignedOnce(t *testing.T) {
	t.Parallel()
	w := newWorld(t).withGitHub().withSigningKey("").confined()
	w.dir.Write(files{"bin/counting-keygen": "#!/bin/sh\nprintf x >>~/signatures; exec ssh-keygen \"$@\""})
	w.repo.Git("config", "gpg.ssh.program", "counting-keygen")
	w.repo.Git("config", "committer.name", "The Swarm")
	var dropped atomic.Bool
	w.github.OnWrite(func(write fakegithub.Write) fakegithub.Action {
		if write.Kind == fakegithub.Push && write.Applied && !dropped.Swap(true) {
			return fakegithub.Drop
		}
		return fakegithub.Proceed
	})
	w.project("test: 'true'")
	w.auto("autoApprove: true")
	w.script(script{worker: gitWorks + "git log -1 --format='%an %ae' >author.txt"})
	w.start()
	done := w.backlogTask(task.Succeeded, "")
	equal(w, "the commit", w.origin.Git("-c", "gpg.ssh.allowedSignersFile="+w.dir.Dir+"/signers", "log", "-1", "--format=%G? %an %ae, %cn", done.Branch),
		`G Zoë "Z" Work work@example.com, The Swarm`)
	equal(w, "the agent's commit", w.origin.Git("show", done.Branch+":author.txt"), `Zoë "Z" Work work@example.com`)
	equal(w, "signatures", w.dir.Read("signatures"), "x")
	equal(w, "branches", len(w.origin.Branches()), 1)
}

func TestALockedKeyHoldsTheWorkBack(t *testing.T) {
	t.Parallel()
	w := newWorld(t).withSigningKey("locked")
	held := w.run(task.NeedsInput, task.ReasonRepository)
	w.contains(held.Text, "cannot sign the commit", "incorrect passphrase", "unlock the key")
	equal(w, "branches", len(w.repo.Branches()), 0)

	w.repo.Git("config", "commit.gpgSign", "no")
	w.start()
	w.cli("resume", held.ID)
	w.lacks(w.repo.Git("cat-file", "commit", w.await(held.ID, task.Succeeded, "").Branch), "gpgsig")
	w.expectCalls("draft1 worker1 reviewer1 tests")
}
