package e2e_test

import (
	"os"
	"strings"
	"testing"

	fakemodel "github.com/openswarm/openswarm/internal/fake/model"
)

func TestInitAsksOnATerminal(t *testing.T) {
	t.Parallel()
	w, model := newWorld(t), fakemodel.New(t, echo)
	wizard := w.inTerminal(200, 50, "init", "--chat", "--label", "boss=The \"Boss\"")
	for _, step := range [][2]string{
		{"Number of agents [3]:", "2"},
		{"Name of agent 1 [master]:", "../up"},
		{"a name starts with a letter", "boss"},
		{"Colour [indigo]:", "mauve"},
		{"choose one of indigo, green", "Pink"},
		{"Role, in one sentence", "Decides."},
		{"[workspace]:", "url"},
		{"Address of the API:", model.URL + "/v1"},
		{"Model:", "big"},
		{"Name of agent 2 [researcher]:", ""},
		{"Label [Researcher]:", ""},
		{"Colour [green]:", ""},
		{"[Finds facts and their sources.]:", ""},
		{"[url]:", "workspace"},
		{"its own default:", "openai/small"},
		{"who leads the others [boss]:", ""},
	} {
		wizard.await(step[0])
		wizard.enter(step[1])
	}
	equal(w, "exit status", wizard.wait(), 0)
	w.contains(wizard.text(), "agents/researcher/workspace/SOUL.md", "can run commands as you", "npm install -g openclaw")
	w.contains(w.repo.Read("swarm.config.json"), `"color": "pink"`, `"workspace": "./agents/researcher"`, `"master": "boss"`)
	w.contains(w.repo.Read("agents/researcher/workspace/SOUL.md"), "Finds facts", "## Teammates\n\n- @boss (The \"Boss\") — Decides.")
	w.contains(w.repo.Read("agents/researcher/openclaw.json"), `"primary": "openai/small"`, `"bind": "loopback"`)

	w.installFakeOpenClaw()
	w.contains(w.talk(0, "hello").stdout, `● The "Boss": Heard <hello>`)
	w.contains(model.Requests()[0].Prompt, "Your role: Decides.", "- @researcher (Researcher) — Finds facts")
}

func TestInitTakesFlags(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	quiet := w.inTerminal(200, 50, "init", "--chat", "--yes", "--agents", "a, b,c", "--master", "b", "--color", "red", "--color", "c=blue",
		"--url", "https://api.groq.com/openai/v1", "--model", "m", "--adapter", "b=codex", "--kind", "c=workspace", "--role", "a=Adds 1+1=2, fast.")
	equal(w, "exit status", quiet.wait(), 0)
	w.contains(quiet.text(), "Set GROQ_API_KEY")
	equal(w, "the config", strings.Join(strings.Fields(w.repo.Read("swarm.config.json")), " "), `{ "agents": { `+
		`"a": { "label": "A", "color": "red", "url": "https://api.groq.com/openai/v1", "model": "m", "role": "Adds 1+1=2, fast." }, `+
		`"b": { "label": "B", "color": "red", "adapter": "codex", "model": "m", "role": "Helps the team." }, `+
		`"c": { "label": "C", "color": "blue", "workspace": "./agents/c", "role": "Helps the team." } }, "master": "b" }`)
	w.contains(w.repo.Read("agents/c/openclaw.json"), `"primary": "own/m"`, `"apiKey": "${GROQ_API_KEY}"`)
}

func TestInitRefusesBadAnswersAndNeverOverwrites(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	for _, c := range [][]string{
		{"starts with a letter", "--agents", "ok,../up"},
		{"another agent has that name", "--agents", "twin,Twin"},
		{"from 1 to 100", "--agents", "0"},
		{"choose one of master, researcher, coder", "--master", "nobody"},
		{"choose one of indigo", "--color", "mauve"},
		{"not in the team", "--role", "nobody=Rests."},
		{"whole address", "--kind", "url"},
		{"one of its models", "--url", "http://localhost:11434/v1"},
		{"claude", "--adapter", "cluade"},
		{"leave --config out", "--config", "other.json"},
	} {
		w.fails(2, append([]string{"init", "--chat"}, c[1:]...), c[0])
	}
	w.repo.Write(files{"agents/coder/workspace/SOUL.md": "Mine."})
	w.fails(1, []string{"init", "--chat"}, "agents/coder/workspace/SOUL.md is already there")
	w.check(os.Symlink(w.dir.Dir, w.repo.Dir+"/agents/linked"))
	w.fails(1, []string{"init", "--chat", "--agents", "first,linked"}, "nothing was written")
	equal(w, "new files", w.repo.Git("ls-files", "--others"), "agents/coder/workspace/SOUL.md\nagents/linked")

	w.contains(w.cli("init", "--chat", "--agents", "2"), "@master, @researcher.")
	w.fails(1, []string{"init", "--chat", "--agents", "other"}, "swarm.config.json is already there")
}
