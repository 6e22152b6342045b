package e2e_test

import (
	"context"
	"fmt"
	"io"
	"log"
	"net/http"
	"os"
	"strings"
	"syscall"
	"testing"

	fakemodel "github.com/openswarm/openswarm/internal/fake/model"
	"github.com/openswarm/openswarm/pkg/task"
)

const replyTokens = fakemodel.InputTokens + fakemodel.OutputTokens

// askModelFlag has the test binary make one request as a client library would, and print the reply.
const askModelFlag = "--ask-model"

func askModel() {
	const body = `{"model":"gpt-6-astra","stream":true,"messages":[{"role":"user","content":"Hi"}]}`
	address := os.Getenv("OPENAI_BASE_URL") + "/chat/completions"
	request, err := http.NewRequestWithContext(context.Background(), http.MethodPost, address, strings.NewReader(body))
	if err != nil {
		log.Fatal(err)
	}
	request.Header.Set("Authorization", "Bearer "+os.Getenv("OPENAI_API_KEY"))
	reply, err := http.DefaultClient.Do(request)
	if err != nil {
		log.Fatal(err)
	}
	_, err = io.Copy(os.Stdout, reply.Body)
	_ = reply.Body.Close()
	if err != nil || reply.StatusCode != http.StatusOK {
		log.Fatal(reply.Status, err)
	}
}

// withOwnAgent gives the command adapter OpenAI's key for a fake model. It returns a command that asks that once.
func (w *world) withOwnAgent(script func(request) reply) (*fakemodel.Server, string) {
	model := fakemodel.New(w.t, script)
	self, err := os.Executable()
	w.check(err)
	w.env = append(w.env, "OPENAI_API_KEY="+fakemodel.APIKey, "OPENAI_BASE_URL="+model.URL+"/v1")
	w.set("adapters", fmt.Sprintf("{command: {argv: [~/agent.sh, %q], env: [OPENAI_API_KEY]}}", self))
	w.set("draft", "{enabled: false}")
	return model, fmt.Sprintf("'%s' %s >/dev/null", self, askModelFlag)
}

func TestAnyProgramGoesThroughTheGatewayAndTheBudgetHoldsIt(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	model, ask := w.withOwnAgent(func(request) reply { return said("Hello.") })
	w.script(script{worker: `env | tr a-z A-Z >~/seen; while ` + ask + `; do :; done`})
	w.auto("budget: {perTaskUsd: 0.006}") // each reply costs $0.002
	stopped := w.run(task.NeedsInput, task.ReasonTaskBudget)

	equal(w, "attempts", stopped.Attempts, 0)
	equal(w, "requests", len(model.Requests()), 3)
	equal(w, "what paid", model.Requests()[0].Credential, fakemodel.APIKey)
	equal(w, "the books", fmt.Sprint(w.cost("--by", "model").Rows[0].Name, " ", w.cost().Total),
		"gpt-6-astra $0.0060 (300 tokens in, 60 out)")
	w.contains(w.dir.Read("seen"), "OPENAI_API_KEY=OPENSWARM-CALL-")
	w.lacks(w.dir.Read("seen"), strings.ToUpper(fakemodel.APIKey))
}

func TestARequestUnderWayCountsAfterTheNodeIsKilled(t *testing.T) {
	t.Parallel()
	w, answer := newWorld(t), newLatch(t)
	var model *fakemodel.Server
	model, ask := w.withOwnAgent(func(request) reply {
		if len(model.Requests()) == 2 {
			answer.wait()
		}
		return said("Hello.")
	})
	defer answer.open()
	w.script(script{worker: ask + "; " + ask + "; " + fixes})
	w.auto("autoApprove: true")
	id := w.cli("task", "add", "Fix the answer")
	daemon := w.start()
	w.waitFor("the second request", func() bool { return len(model.Requests()) == 2 && w.cost().Total.CostEstimated })
	daemon.signal(syscall.SIGKILL)

	w.start()
	w.await(id, task.Succeeded, "")
	const estimate = 20 // a quarter of the request's bytes
	equal(w, "the tokens", w.cost().Total.Tokens(), 3*replyTokens+estimate)
}

func TestAProgramWhoseProviderIsDownLosesNoAttempt(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	_, ask := w.withOwnAgent(func(request) reply { return fakemodel.Error{Status: http.StatusServiceUnavailable} })
	w.script(script{worker: ask + " || exit 1"})
	w.auto("autoApprove: true")
	id := w.cli("task", "add", "Fix the answer")
	w.start()
	equal(w, "attempts", w.await(id, task.Waiting, task.ReasonOutage).Attempts, 0)
}

func TestTheDailyBudgetHoldsTheChat(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	model, ask := w.withOwnAgent(func(request) reply { return said("Hello.") })
	w.dir.Write(files{"agent.sh": "#!/bin/sh\n" + ask + " && echo Hi.\n"})
	w.repo.Write(files{"swarm.config.json": fmt.Sprintf(`{"master": "near", "agents": {
		"near": {"url": "%s/v1", "model": "gpt-6-astra"}, "own": {"adapter": "command"}}}`, model.URL)})
	w.project("budget: {dailyUsd: 0.004}")

	w.talk(0, "Hello?\n@own Hello?", "--trust")
	row := w.cost().Rows[0]
	equal(
		w,
		"the books",
		fmt.Sprint(row.Name, " ", row.Calls, " ", row.Usage),
		"chat 2 $0.0040 (200 tokens in, 40 out)",
	)
	equal(w, "reserved", w.limit("budget.dailyUsd", "app").Reserved, 0)

	w.contains(w.talk(1, "Again?").stderr, "the daily budget of app is spent")
	equal(w, "requests", len(model.Requests()), 2)
	w.run(task.NeedsInput, task.ReasonDailyBudget)
}
