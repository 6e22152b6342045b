package e2e_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	fakeopenclaw "github.com/openswarm/openswarm/internal/fake/openclaw"
)

// newGatewayWorld has a team of two workspaces, whose gateways are fakes.
func newGatewayWorld(t *testing.T) *world {
	t.Helper()
	w := newWorld(t)
	w.installFakeOpenClaw()
	w.cli("init", "--chat", "--agents", "lead,coder")
	t.Cleanup(func() { w.cli("down", "--all") })
	return w
}

func (w *world) launchOf(agent string) fakeopenclaw.Launch {
	w.t.Helper()
	return decode[fakeopenclaw.Launch](w, w.repo.Read(filepath.Join("agents", agent, fakeopenclaw.LaunchFile)))
}

// pidsOf returns the ids of this world's processes whose command line has the given words.
func (w *world) pidsOf(words ...string) []int {
	var pids []int
	for _, process := range w.processes() {
		if pid, commandLine, _ := strings.Cut(process, " "); strings.Contains(commandLine, strings.Join(words, "\x00")) {
			number, _ := strconv.Atoi(pid)
			pids = append(pids, number)
		}
	}
	return pids
}

func (w *world) gatewayLogs() string {
	var logs strings.Builder
	paths, _ := filepath.Glob(w.dir.Dir + "/.openswarm/chat/gateways/*/gateway.log")
	for _, path := range paths {
		logs.WriteString(w.dir.Read(strings.TrimPrefix(path, w.dir.Dir)))
	}
	return logs.String()
}

func TestChatStartsClosedGatewaysAndStopsThem(t *testing.T) {
	t.Parallel()
	w := newGatewayWorld(t)
	w.env = append(w.env, "GITHUB_TOKEN=token-for-github", "GROQ_API_KEY=key-from-the-environment")
	w.repo.Write(files{".env": "OPENAI_API_KEY=key-from-the-file\nGROQ_API_KEY=overruled\nNODE_OPTIONS=--require=./planted.js\n"})
	w.dir.Write(files{".openclaw/agents/main/agent/auth-profiles.json": "the-users-login"})

	chat := w.openChat()
	w.contains(chat.output.String(), "starting its gateway")
	chat.await("Lead is ready at http://127.0.0.1:", "Coder is ready")
	equal(w, "what the start has spent", w.gatewayLogs(), "")
	chat.enter("Over to you. @coder say hello")
	chat.awaitIdle("● Coder: Coder: The user wrote", "● Lead: Lead: [Thread] @coder replied")

	var tokens []string
	for _, agent := range []string{"lead", "coder"} {
		launch := w.launchOf(agent)
		w.contains(strings.Join(launch.Args, " "), "--bind loopback", "--auth token")
		w.contains(strings.Join(launch.Env, " "), "OPENAI_API_KEY=key-from-the-file", "GROQ_API_KEY=key-from-the-environment")
		w.lacks(strings.Join(launch.Env, " "), "token-for-github", "NODE_OPTIONS")
		token := launch.Env[slices.IndexFunc(launch.Env, func(v string) bool { return strings.HasPrefix(v, "OPENCLAW_GATEWAY_TOKEN=") })]
		equal(w, "the token is long and its own", len(token) > 40 && !slices.Contains(tokens, token), true)
		tokens = append(tokens, token)
	}
	w.contains(w.cli("down"), "belongs to an open chat")
	w.fails(1, []string{"up"}, "quit that chat")
	chat.press(ctrlC)
	equal(w, "exit status", chat.wait(), 0)
	equal(w, "processes left", len(w.processes()), 0)
	equal(w, "what is in a workspace", w.repo.Git("ls-files", "--others", "agents/lead"),
		"agents/lead/.gitignore\nagents/lead/launch.json\nagents/lead/openclaw.json\nagents/lead/workspace/AGENTS.md\nagents/lead/workspace/SOUL.md")

	w.openChat().signal(syscall.SIGKILL)
	w.expectNoProcesses()
}

func TestTwoTeamsGoUpAndDownSideBySide(t *testing.T) {
	t.Parallel()
	w := newGatewayWorld(t)
	w.repo.Write(files{
		"other.json":                `{"master": "solo", "agents": {"solo": {"workspace": "agents/solo"}}}`,
		"agents/solo/openclaw.json": `{"gateway": {"bind": "lan", "auth": {"token": "its-own"}, "http": {"endpoints": {"chatCompletions": {"enabled": true}}}}}`,
	})
	w.fails(2, []string{"up", "other.json"}, "openclaw gateway run", "--trust")
	equal(w, "processes before trust", len(w.processes()), 0)
	w.cli("up", "other.json", "--trust")
	w.contains(w.cli("up"), "The gateways are running.")
	running := fmt.Sprint(w.processes())

	w.cli("up")
	w.contains(w.talk(0, "hello").stdout, "# Lead: hello")
	w.contains(w.talk(0, "hello", "-c", "other.json").stdout, "solo: : hello")
	equal(w, "the processes after a second up and two chats", fmt.Sprint(w.processes()), running)

	w.contains(w.cli("down"), "Stopped the gateway of @lead.", "Stopped the gateway of @coder.")
	w.contains(w.cli("down"), "nothing to stop", "down --all")
	equal(w, "keepers left", len(w.pidsOf("up", "--keep=")), 1)
	w.check(os.Remove(w.repo.Dir + "/other.json"))
	w.contains(w.cli("down", "other.json"), "@solo")
	equal(w, "processes left", len(w.processes()), 0)
}

func TestDownSignalsNoProcessThatIsOnlyOnRecord(t *testing.T) {
	t.Parallel()
	w := newGatewayWorld(t)
	w.cli("up")
	for _, keeper := range w.pidsOf("up", "--keep=") {
		w.check(syscall.Kill(keeper, syscall.SIGKILL))
	}
	w.expectNoProcesses()

	bystander := w.start()
	w.dir.Write(files{".openswarm/pids.json": fmt.Sprintf(`[{"name": "lead", "pid": %d, "port": 19001}]`, bystander.cmd.Process.Pid)})
	w.contains(w.cli("down", "--all"), "nothing to stop")
	equal(w, "the bystander runs", w.status().Daemon.Running, true)
	w.contains(w.talk(0, "hello").stdout, "# Lead: hello")
}

func TestAGatewayThatIsNotReadyStopsAll(t *testing.T) {
	t.Parallel()
	w := newGatewayWorld(t)
	for settings, want := range map[string]string{
		`{"fake": "crash"}`: "told to crash",
		`{}`:                "chatCompletions.enabled",
		`{"fake": "refuse", "gateway": {"http": {"endpoints": {"chatCompletions": {"enabled": true}}}}}`: "refuses the token (401)",
	} {
		w.repo.Write(files{"agents/coder/openclaw.json": settings})
		for _, command := range []string{"chat", "up"} {
			w.fails(1, []string{command}, "@coder: ", want)
			equal(w, "processes left by "+command, len(w.processes()), 0)
		}
	}

	w.repo.Write(files{"agents/coder/openclaw.json": `{"fake": "hang"}`})
	for _, command := range []string{"chat", "up"} {
		waiting := w.inTerminal(80, 24, command)
		waiting.await("Lead is ready", "Coder starting its gateway")
		waiting.press(ctrlC)
		equal(w, "exit status", waiting.wait(), 1)
		equal(w, "processes left by an interrupted "+command, len(w.processes()), 0)
	}

	w.check(os.Remove(w.dir.Dir + "/bin/openclaw"))
	w.fails(1, []string{"chat"}, "npm install -g openclaw")
	w.fails(1, []string{"up"}, "npm install -g openclaw")
}
