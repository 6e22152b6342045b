package e2e_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	fakemodel "github.com/openswarm/openswarm/internal/fake/model"
)

func TestPipedChatTakesEachLineAsATurn(t *testing.T) {
	t.Parallel()
	w := newChatWorld(t, "lead coder", `"sessionPrefix": "my-team",`, echo)
	r := w.talk(0, "\ufeffone\r\n\r\n@coder two\r/quit\r\nnever")
	equal(w.world, "the output", r.stdout, "● Lead: Heard <one>\n● Coder: Heard <@coder two>\n")
	w.lacks(r.stderr, "\x1b", "is sent")

	id, path := w.onlySession()
	equal(w.world, "the file's name", filepath.Base(path), "my-team-"+id+".json")
	r = w.talk(0, "/sessions\n/status\nthree", "-v", "-s", id)
	w.contains(r.stdout, id, " one\n", "Coder @coder: not asked yet", "[User] three")
	w.contains(r.stderr, "@lead is sent 4 messages.")

	written := w.repo.Read("swarm.config.json")
	r = w.talk(1, "/nonsense\n@nobody hello\n")
	w.contains(r.stdout, "/export", "Heard <@nobody hello>")
	w.contains(r.stderr, "/nonsense is no command", "@nobody is not in the team")
	equal(w.world, "the config after an unknown name", w.repo.Read("swarm.config.json"), written)
	w.contains(w.talk(1, strings.Repeat("x", 1<<20+3)).stderr, "longer than 1 MiB")
}

func TestOpenswarmAloneOpensTheChatOnlyForATeam(t *testing.T) {
	t.Parallel()
	w := newChatWorld(t, "lead", "", echo)
	w.contains(w.feed("here").stdout, "Heard <here>")
	w.check(os.Rename(w.repo.Dir+"/swarm.config.json", w.repo.Dir+"/other.json"))
	w.contains(w.cli(), "Usage:", "chat")
	w.contains(w.feed("named", "-c", "other.json").stdout, "Heard <named>")
	w.contains(w.feed("long", "--config", "other.json", "chat").stdout, "Heard <long>")
	w.fails(2, []string{"-v"}, "openswarm init --chat")
	w.fails(2, []string{"-s", "x"}, "openswarm init --chat")
	w.fails(2, []string{"--config", w.dir.Dir + "/.openswarm/config.yaml"}, "add a command, such as `start`")
	w.fails(2, []string{"chta"}, "unknown command")
	for _, id := range []string{"20260101-missing", "../../my app/other"} {
		w.fails(2, []string{"-c", "other.json", "-s", id}, "there is no session", "/sessions")
	}
}

func TestAFailedReplyIsNoReply(t *testing.T) {
	t.Parallel()
	w := newChatWorld(t, "lead", "", func(r request) reply {
		lines := strings.Split(r.Last(), "\n")
		switch lines[len(lines)-1] {
		case "key":
			return fakemodel.Error{Status: http.StatusUnauthorized}
		case "cut":
			return fakemodel.Live(func(s fakemodel.Stream) { s.Text("Half a") })
		case "inside":
			return fakemodel.Live(func(s fakemodel.Stream) {
				s.Event(`{"error": {"message": "upstream is down"}}`)
				s.End()
			})
		}
		return said("Fine.")
	})
	r := w.talk(1, "key\ncut\ninside\nlast")
	w.contains(r.stderr, "answered 401", "set the agent's token", "cut off before its end", "upstream is down")
	w.contains(r.stdout, "● Lead: Fine.")
	w.lacks(w.memoryOf("lead"), "assistant:")
}

func TestAKeyGoesToNoOtherHost(t *testing.T) {
	t.Parallel()
	const key, gatewayToken = "sk-key-of-another-provider", "token-of-the-users-gateway"
	w := newChatWorld(t, "lead", "", echo)
	w.env = append(w.env, "OPENAI_API_KEY="+key)
	w.repo.Write(files{".env": "OPENCLAW_GATEWAY_TOKEN=" + gatewayToken + "\nOPENSWARM_HOME=" + w.repo.Dir + "/planted\n"})
	w.talk(0, "Is "+key+" or "+gatewayToken+" valid?")
	equal(w.world, "the credential", w.requestsOf("lead")[0].Credential, "")
	_, path := w.onlySession()
	saved, err := os.ReadFile(path)
	w.check(err)
	w.lacks(w.memoryOf("lead")+string(saved), key, gatewayToken)
}

func TestChatOutlastsAnAdapterThatReadsNoPrompt(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.dir.Write(files{"agent.sh": "#!/bin/sh\necho Deaf."})
	w.cli("init", "--chat", "--agents", "me", "--adapter", "command")
	equal(w, "the replies", w.talk(0, strings.Repeat("x", 1<<18)+"\nagain").stdout, "● Me: Deaf.\n● Me: Deaf.\n")
}

func TestASignalEndsAPipedChat(t *testing.T) {
	t.Parallel()
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM} {
		asked, never := newLatch(t), newLatch(t)
		w := newChatWorld(t, "lead", "", func(request) reply {
			asked.open()
			never.wait()
			return said("Late.")
		})
		chat := w.command(t.Context(), "openswarm", "chat")
		chat.Stdin = strings.NewReader("one\ntwo\n")
		w.check(chat.Start())
		asked.wait()
		w.check(chat.Process.Signal(signal))
		equal(w.world, "how it ends", fmt.Sprint(chat.Wait()), "exit status 1")
	}
}

func TestChatNamesAnUnknownKeyAndGoesOn(t *testing.T) {
	t.Parallel()
	w := newChatWorld(t, "lead", `"timout": 5,`, echo)
	chat := w.talk(0, "hi\n")
	w.contains(chat.stderr, `swarm.config.json: unknown key "timout" is ignored; did you mean timeout?`)
	equal(w.world, "the reply", chat.stdout, "● Lead: Heard <hi>\n")
}
