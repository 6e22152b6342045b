package e2e_test

import (
	"encoding/pem"
	"fmt"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"strings"
	"testing"

	"github.com/openswarm/openswarm/internal/control"
	"github.com/openswarm/openswarm/pkg/task"
)

// backlogTask has the daemon take a task to the given status.
func (w *world) backlogTask(status task.Status, code task.ReasonCode) control.Detail {
	w.t.Helper()
	return w.await(w.cli("task", "add", "Fix the answer"), status, code)
}

func TestAShallowCheckoutOfADefaultBranchThatIsNotMainInTheSandbox(t *testing.T) {
	t.Parallel()
	w := newWorld(t).confined()
	origin := w.repo
	origin.Git("branch", "--move", "release/trunk")
	origin.Commit(files{"answer.txt": "40\n"})
	w.repo = origin.Clone("--depth=1")
	w.check(os.Rename(w.repo.Dir, w.dir.Dir+"/a shallow one"))
	w.repo.Dir = w.dir.Dir + "/a shallow one"
	w.env = append(w.env, "OPENSWARM_HOME="+w.dir.Dir+"/my data", "OPENSWARM_CONFIG="+w.dir.Dir+"/.openswarm/config.yaml")
	w.set("projects", `[{path: ~/a shallow one, test: grep 42 answer.txt}]`)
	w.auto("autoApprove: true")
	w.script(script{worker: gitWorks + "git fsck; echo new >'a new file'"})
	w.expectPublished(w.run(task.Succeeded, "").Branch, "a new file answer.txt")

	newest := origin.Commit(files{"later.txt": "later"})
	w.start()
	done := w.backlogTask(task.Succeeded, "")
	equal(w, "the parent", w.repo.Git("rev-parse", done.Branch+"^"), newest)
	w.repo.Git("fsck")
	equal(w, "still shallow", w.repo.Git("rev-parse", "--is-shallow-repository"), "true")
}

// standInSSH serves the fake GitHub's repositories, as a server that gives out commits only by their refs.
const standInSSH = `#!/bin/sh
for command; do :; done
echo "$command" >>~/ssh-calls
cd '%s/../..' && eval "git ${command#git-}"`

func TestAPullRequestOverSSHToADefaultBranchThatIsNotMain(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.repo.Git("branch", "--move", "trunk")
	w.withSubmodules()
	w.repo.Git("switch", "--quiet", "--create", "my-feature")
	w.dir.Write(files{"my tools/ssh": fmt.Sprintf(standInSSH, w.origin.Dir)})
	w.repo.Git("remote", "set-url", "origin", "git@127.0.0.1:acme/app.git")
	w.repo.Git("config", "core.sshCommand", "'../my tools/ssh' -i my-key")
	w.auto("autoApprove: true")
	w.script(script{tests: "grep inner third*/lib/inner/inner.txt"})
	w.start()
	done := w.backlogTask(task.Succeeded, "")
	equal(w, "the target", w.github.PullRequests()[0].Base, "trunk")
	equal(w, "the change", w.origin.Git("diff", "--name-only", "trunk", done.Branch), "answer.txt")
	w.contains(w.dir.Read("ssh-calls"), "git-upload-pack 'other/inner.git'", "git-receive-pack 'acme/app.git'")
}

func TestSSHCannotAskAQuestion(t *testing.T) {
	t.Parallel()
	w := newWorld(t).withGitHub()
	w.dir.Write(files{"ssh": `#!/bin/sh
		test "$1" != -G || exit 0
		(: </dev/tty) && touch ~/had-terminal
		echo Host key verification failed. >&2; exit 255`})
	w.env = append(w.env, "GIT_SSH_COMMAND=~/ssh")
	w.repo.Git("remote", "set-url", "origin", "ssh://git@127.0.0.1/acme/app.git")
	equal(w, "the status of run", w.inTerminal(120, 40, "run", "Fix the answer", "--pr").wait(), 1)
	equal(w, "ssh had the terminal", w.dir.Has("had-terminal"), false)
	stopped := w.show("T1")
	equal(w, "the reason", stopped.Code, task.ReasonCredentials)
	w.contains(stopped.Text, "Host key verification failed")
}

func TestAnOriginOverHTTPSWithTheUsersOwnCertificateAndCredentialHelper(t *testing.T) {
	t.Parallel()
	w := newWorld(t).withGitHub()
	plain, err := url.Parse(w.repo.Git("remote", "get-url", "origin"))
	w.check(err)
	secure := httptest.NewTLSServer(httputil.NewSingleHostReverseProxy(&url.URL{Scheme: plain.Scheme, Host: plain.Host}))
	t.Cleanup(secure.Close)
	w.dir.Write(files{"ca.pem": string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: secure.Certificate().Raw}))})
	w.repo.Git("remote", "set-url", "origin", secure.URL+plain.Path)
	w.repo.Git("config", "http.sslCAInfo", w.dir.Dir+"/ca.pem")
	w.run(task.Succeeded, "", "--pr")
	equal(w, "branches pushed with the token", len(w.origin.Branches()), 1)

	w.dir.Write(files{".openswarm/.env": ""})
	w.set("github", "{}")
	w.auto("autoApprove: true")
	daemon, id := w.start(), w.cli("task", "add", "Fix the answer")
	w.waitFor("origin to refuse, without a prompt", func() bool { return strings.Contains(daemon.output.String(), "or your git credentials") })

	w.dir.Write(files{"logins": strings.Replace(secure.URL, "://", "://me:"+w.github.Token+"@", 1) + "\n"})
	w.repo.Git("config", "credential.helper", "store --file=../logins")
	w.expectPublished(w.await(id, task.Succeeded, "").Branch, "answer.txt")
}
