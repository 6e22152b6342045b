package e2e_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	fakerepo "github.com/openswarm/openswarm/internal/fake/repo"
	"github.com/openswarm/openswarm/pkg/task"
)

func TestTheREADMEsCommandsWork(t *testing.T) {
	t.Parallel()
	w := newWorld(t).unconfigured()
	w.repo = fakerepo.NewIn(t, w.dir.Dir+"/dev/my-project", files{
		"answer.txt": "41\n", ".openswarm.yaml": runsEveryTest, "tests/base_test.sh": "true\n",
	})
	w.commitCase("greeting", "hello")
	w.dir.Write(files{"bin/claude": scriptedClaude, ".claude/.credentials.json": `{"claudeAiOauth": {}}`})
	w.check(os.Symlink(binDir+"/openswarm", w.dir.Dir+"/bin/openswarm"))
	t.Cleanup(func() { w.cli("stop") })

	readme := fakerepo.At(t, "..").Read("README.md")
	for _, block := range regexp.MustCompile("(?s)```sh\n(.*?)```").FindAllStringSubmatch(readme, -1) {
		for line := range strings.Lines(block[1]) {
			command := exec.CommandContext(t.Context(), "sh", "-c", line)
			command.Dir, command.Env = w.repo.Dir, w.env
			switch words := strings.Fields(strings.Split(line, "#")[0]); {
			case len(words) == 0:
				continue
			case words[0] == "make": // this test is a part of it, and would have to build everything again
				command = exec.CommandContext(t.Context(), "make", "--dry-run", "-C", "..", words[1])
			case strings.Join(words, " ") == "openswarm init":
				wizard := w.inTerminal(200, 50, "init")
				wizard.press(strings.Repeat("\r", 10))
				equal(w, "the exit status of init", wizard.wait(), 0)
				continue
			}
			if said, err := command.CombinedOutput(); err != nil {
				t.Fatalf("%s: %v\n%s", line, err, said)
			}
		}
	}
	w.await("T2", task.Succeeded, "")
	equal(w, "the workflow", w.show("T3").Workflow, "bug-fix")
	w.contains(strings.Join(w.repo.Branches(), " "), "swarm/T1-make-the-date-parser", "swarm/T2-fix-the-flaky-login-test")
}

func TestTheManualHasEveryCommand(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	manual, err := os.ReadFile("../docs/commands.md")
	w.check(err)
	commands := regexp.MustCompile(`(?m)^  ([a-z]+)  `).FindAllStringSubmatch(w.cli("--help"), -1)
	equal(w, "commands found", len(commands) > 15, true)
	for _, command := range commands {
		if command[1] != "help" {
			w.contains(string(manual), "`"+command[1])
		}
	}
}

func TestTheManualHasEveryFlag(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	var manual strings.Builder
	pages, _ := filepath.Glob("../docs/*.md")
	for _, page := range pages {
		manual.WriteString(fakerepo.At(t, ".").Read(page))
	}
	subcommand, flag := regexp.MustCompile(`(?m)^  ([a-z]+)  +[A-Z]`), regexp.MustCompile(`(?m)^  (?:-\w,|   ) (--[\w-]+)`)
	for commands := [][]string{nil}; len(commands) > 0; commands = commands[1:] {
		help := w.cli(append(commands[0], "--help")...)
		for _, found := range subcommand.FindAllStringSubmatch(help, -1) {
			if found[1] != "completion" { // its flags are the library's
				commands = append(commands, slices.Concat(commands[0], found[1:]))
			}
		}
		for _, found := range flag.FindAllStringSubmatch(help, -1) {
			if !strings.Contains(manual.String(), found[1]) {
				t.Errorf("no page names %s of %s", found[1], commands[0])
			}
		}
	}
}

func TestEveryLinkInTheDocsLeadsSomewhere(t *testing.T) {
	t.Parallel()
	top, _ := filepath.Glob("../docs/*.md")
	below, _ := filepath.Glob("../docs/*/*.md")
	link, heading, dropped := regexp.MustCompile(`\]\(([^):#]*)(#[^)]*)?\)`), regexp.MustCompile(`(?m)^#+ (.*)$`), regexp.MustCompile(`[^\w -]`)
	here, codeBlock := fakerepo.At(t, "."), regexp.MustCompile("(?ms)^```.*?^```")
	for _, page := range append(append(top, below...), "../README.md", "../CONTRIBUTING.md") {
		for _, found := range link.FindAllStringSubmatch(codeBlock.ReplaceAllString(here.Read(page), ""), -1) {
			target := page
			if found[1] != "" {
				target = filepath.Join(filepath.Dir(page), found[1])
			}
			_, err := os.Stat(target)
			reached := err == nil && found[2] == ""
			for _, title := range heading.FindAllStringSubmatch(here.Read(target), -1) {
				reached = reached || found[2] == "#"+strings.ReplaceAll(strings.ToLower(dropped.ReplaceAllString(title[1], "")), " ", "-")
			}
			if !reached {
				t.Errorf("%s links to %s%s, which is not there", page, found[1], found[2])
			}
		}
	}
}
