package squad_test

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"golang.org/x/text/encoding/unicode"

	fakerepo "github.com/openswarm/openswarm/internal/fake/repo"
	"github.com/openswarm/openswarm/internal/git"
	"github.com/openswarm/openswarm/internal/proc"
	"github.com/openswarm/openswarm/internal/redact"
	"github.com/openswarm/openswarm/internal/squad"
)

type files = fakerepo.Files

// shop is a library, and a marketplace whose skills depend on one another in a circle.
type shop struct {
	*testing.T
	squad.Library
	home, blueprints, market fakerepo.Repo
}

func newShop(t *testing.T) shop {
	t.Helper()
	t.Parallel()
	home := fakerepo.TempDir(t)
	return shop{T: t, Library: squad.In(home), home: fakerepo.At(t, home), blueprints: fakerepo.At(t,
		home+"/blueprints"), market: fakerepo.New(t, files{
		"squads/triage/MANIFEST.md":     "---\ndependencies:\n  skills: [sop, git-pr]\n  mcps: [swat]\n---\n",
		"squads/audit/MANIFEST.md":      "---\nskills: git-pr\n---\n",
		"squads/_framework/MANIFEST.md": "",
		"skills/sop/SKILL.md":           "---\nrequires:\n  skills:\n    - notes\n---\n",
		"skills/sop/scripts/run.sh":     "echo one\n",
		"skills/notes/SKILL.md":         "---\ndependencies: {skills: [sop], mcps: [browser]}\n---\n",
		"skills/git-pr/SKILL.md":        "---\ndependencies: python>=3.8, pandas\n---\nOpen one.\n",
		"mcps/browser.json":             `{"command": "npx", "args": ["browse"], "env": {"KEY": "${BROWSER_KEY}"}}`,
	})}
}

func (s shop) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s shop) equal(what, got, want string) {
	s.Helper()
	if got != want {
		s.Errorf("%s: got %q, want %q", what, got, want)
	}
}

func (s shop) refused(err error, want string) {
	s.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		s.Errorf("got %v, want it to say %q", err, want)
	}
}

// open fetches the marketplace at ref, which may be empty.
func (s shop) open(ref string) *squad.Marketplace {
	s.Helper()
	runner := git.NewRunner(proc.NewRunner("test", redact.New()), []string{"PATH=" + os.Getenv("PATH")})
	market, err := squad.OpenMarketplace(s.Context(), "file://"+s.market.Dir+ref, runner)
	s.must(err)
	s.Cleanup(func() { s.must(market.Close()) })
	return market
}

func (s shop) install(name string) squad.Receipt {
	s.Helper()
	receipt, err := s.Install(s.Context(), s.open(""), name)
	s.must(err)
	return receipt
}

// holds compares the names of all squads, skills and servers but those that every library has.
func (s shop) holds(want string) {
	s.Helper()
	var names []string
	for _, folder := range []string{"squads", "skills", "mcps"} {
		entries, _ := os.ReadDir(filepath.Join(s.blueprints.Dir, folder))
		for _, entry := range entries {
			if !squad.IsShipped(entry.Name()) {
				names = append(names, entry.Name())
			}
		}
	}
	s.equal("the library", strings.Join(names, " "), want)
}

func TestInstallFollowsTheDependenciesOfWhatItFetches(t *testing.T) {
	s := newShop(t)
	receipt := s.install("triage")
	s.equal("the receipt", fmt.Sprint(receipt.Skills, receipt.Servers, receipt.Asks.Env),
		"[debrief sop git-pr notes] [{browser npx browse}] [BROWSER_KEY]")
	s.equal("the commit", receipt.Commit, s.market.Git("rev-parse", "HEAD"))
	s.holds("triage git-pr notes sop browser.json")
	script, err := os.Stat(s.blueprints.Dir + "/skills/sop/scripts/run.sh")
	s.must(err)
	if script.Mode()&0o100 == 0 {
		t.Errorf("a script has the mode %v", script.Mode())
	}
	offers, err := s.Browse(t.Context(), s.open(""))
	s.equal("the offers", fmt.Sprint(offers, err), "[{audit  false} {triage  true}] <nil>")
}

func TestAMarketplaceCanBePinned(t *testing.T) {
	s := newShop(t)
	pinned := s.market.Git("rev-parse", "HEAD")
	s.market.Commit(files{"skills/sop/scripts/run.sh": "echo two\n"})
	_, err := s.Install(t.Context(), s.open("#"+pinned), "triage")
	s.must(err)
	s.equal("the script", s.blueprints.Read("skills/sop/scripts/run.sh"), "echo one\n")
}

func TestAFailedInstallLeavesNothing(t *testing.T) {
	for want, spoil := range map[string]func(market fakerepo.Repo){
		"skills/notes depends on mcps/browser.json, which is missing": func(m fakerepo.Repo) {
			m.Git("rm", "mcps/browser.json")
		},
		"neither a command nor a url": func(m fakerepo.Repo) {
			m.Write(files{"mcps/browser.json": `{"mcpServers": {}}`})
		},
		`"../../x" is not a usable name`: func(m fakerepo.Repo) {
			m.Write(files{"skills/notes/SKILL.md": "---\nskills: [../../x]\n---\n"})
		},
		"hooks/copilot/hooks.json: line 1": func(m fakerepo.Repo) {
			m.Write(files{"skills/sop/hooks/copilot/hooks.json": "{"})
		},
		"browser.json: line 2: invalid character '}'": func(m fakerepo.Repo) {
			m.Write(files{"mcps/browser.json": "{\"command\": \"npx\",\n}\n"})
		},
		"line 1: env takes no number": func(m fakerepo.Repo) {
			m.Write(files{"mcps/browser.json": `{"command": "npx", "env": {"PORT": 80}}`})
		},
		"skills/notes/SKILL.md is empty": func(m fakerepo.Repo) {
			m.Write(files{"skills/notes/SKILL.md": "\n"})
		},
		"notes/SKILL.md: dependencies does not say": func(m fakerepo.Repo) {
			m.Write(files{"skills/notes/SKILL.md": "---\ndependencies: [sop]\n---\n"})
		},
		"sop/SKILL.md: dependencies does not say": func(m fakerepo.Repo) {
			m.Write(files{"skills/sop/SKILL.md": "---\ndependencies: {skill: notes}\n---\n"})
		},
		"is a link": func(m fakerepo.Repo) { _ = os.Symlink("../sop/SKILL.md", m.Dir+"/skills/notes/link") },
	} {
		t.Run(want, func(t *testing.T) {
			s := newShop(t)
			spoil(s.market)
			s.market.Commit(files{"README.md": "Spoilt."})
			_, err := s.Install(t.Context(), s.open(""), "triage")
			s.refused(err, want)
			s.holds("")
		})
	}
}

func TestAnInstallThatWasCutShortIsFinishedOrForgotten(t *testing.T) {
	s := newShop(t)
	s.install("audit")
	s.home.Write(files{
		"blueprints.pending/files/squads/begun/MANIFEST.md":       "Do it.",
		"blueprints.pending/removals.json":                        `["squads/audit"]`,
		"blueprints.pending.new/files/squads/unbegun/MANIFEST.md": "Do it.",
	})
	s.must(s.Use(t.Context(), "begun", func(squad.Kit) error { return nil }))
	s.install("audit")
	s.holds("audit begun git-pr")
}

func TestOfSeveralInstallsAtOnceOneSucceeds(t *testing.T) {
	s := newShop(t)
	market, errs := s.open(""), make([]error, 4)
	var all sync.WaitGroup
	for i := range errs {
		all.Go(func() { _, errs[i] = s.Install(t.Context(), market, "triage") })
	}
	all.Wait()
	s.equal("the refusals",
		fmt.Sprint(strings.Count(fmt.Sprint(errs), "already installed"), strings.Count(fmt.Sprint(errs), "<nil>")),
		"3 1")
}

func TestUpdateKeepsLocalEditsOrStops(t *testing.T) {
	s := newShop(t)
	s.install("triage")
	s.blueprints.Write(files{"skills/git-pr/SKILL.md": "Mine.\n", "skills/sop/mine.md": "Mine.\n"})
	s.market.Git("rm", "-q", "skills/sop/scripts/run.sh")
	s.market.Commit(files{"skills/sop/new.md": "New.\n"})
	receipt, err := s.Update(t.Context(), s.open(""), "triage")
	s.equal("what is kept", fmt.Sprint(receipt.Kept, err), "[skills/git-pr/SKILL.md] <nil>")
	state := func() (all string) {
		for _, name := range []string{"git-pr/SKILL.md", "sop/mine.md", "sop/new.md", "sop/scripts/run.sh"} {
			all += s.blueprints.Read("skills/" + name)
		}
		return all
	}
	s.equal("the files", state(), "Mine.\nMine.\nNew.\n")

	s.market.Commit(files{"skills/git-pr/SKILL.md": "Theirs.\n", "skills/sop/new.md": "Newer.\n"})
	_, err = s.Update(t.Context(), s.open(""), "triage")
	s.refused(err, "would be lost: skills/git-pr/SKILL.md")
	s.equal("the files after a conflict", state(), "Mine.\nMine.\nNew.\n")
}

func TestUninstallLeavesWhatUsersWroteOrOthersNeed(t *testing.T) {
	s := newShop(t)
	s.install("triage")
	s.install("audit")
	s.blueprints.Write(files{
		"skills/mine/SKILL.md": "Mine.\n", "mcps/mine.json": `{"command": "mine"}`, "squads/audit/notes.md": "Mine.\n",
	})
	removal, err := s.Uninstall(t.Context(), "triage")
	s.equal("the removal", fmt.Sprint(removal.Removed, removal.SavedAt, err),
		"[mcps/browser.json skills/notes skills/sop]<nil>")
	s.holds("audit git-pr mine mine.json")

	s.blueprints.Write(files{"skills/git-pr/SKILL.md": "Edited.\n"})
	removal, err = s.Uninstall(t.Context(), "audit")
	s.must(err)
	s.holds("git-pr mine mine.json")
	s.equal("the edited squad", fakerepo.At(t, removal.SavedAt).Read("notes.md"), "Mine.\n")
}

func TestABrokenSquadHidesNoOther(t *testing.T) {
	s := newShop(t)
	s.install("audit")
	s.must(os.RemoveAll(s.blueprints.Dir + "/skills/git-pr"))
	squads, err := s.Squads(t.Context())
	s.equal("the squads", fmt.Sprint(len(squads), err), "3 <nil>")
	if !strings.Contains(squads[0].Problem, "depends on skills/git-pr/SKILL.md") ||
		squads[1].Problem+squads[2].Problem != "" {
		t.Errorf("got %+v, want a problem with only the first", squads)
	}
}

func TestALibraryThatWasBegunByHandGetsTheShippedSquads(t *testing.T) {
	s := newShop(t)
	s.blueprints.Write(files{"squads/mine/MANIFEST.md": "Mine.", "squads/research/MANIFEST.md": "Mine."})
	squads, err := s.Squads(t.Context())
	s.must(err)
	var origins []string
	for _, installed := range squads {
		origins = append(origins, installed.Name+":"+installed.Marketplace)
	}
	s.equal("the squads", strings.Join(origins, " "), "code-review:built-in mine: research:")
	s.equal("the one with a shipped name", s.blueprints.Read("squads/research/MANIFEST.md"), "Mine.")
}

func TestARuntimeGetsPlainUTF8HoweverTheFilesWereSaved(t *testing.T) {
	s := newShop(t)
	const skill, hooks = "---\ndescription: Café\n---\n", `{"hooks": {}}`
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(skill)
	s.blueprints.Write(files{
		"squads/mine/MANIFEST.md": "---\nskills: sop\n---\n", "skills/sop/SKILL.md": wide,
		"skills/sop/hooks/copilot/a.json": "\ufeff" + hooks,
	})
	const script, archive = "#!/bin/sh\necho ran\n", "#!/bin/sh\nexit\n\x00\r\n"
	fromWindows := "\ufeff" + strings.ReplaceAll(script, "\n", "\r\n")
	s.blueprints.Write(files{
		"skills/sop/scripts/a.sh": fromWindows, "skills/sop/hooks/copilot/scripts/a.sh": fromWindows,
		"skills/sop/archive.sh": archive,
	})
	root, err := os.OpenRoot(s.home.Dir)
	s.must(err)
	defer root.Close()
	s.must(s.Use(t.Context(), "mine", func(kit squad.Kit) error {
		if err := kit.Skills[1].CopyTo(root, "skill"); err != nil {
			return err
		}
		_, err := kit.CopyHooksTo(root, "hooks", "copilot")
		return err
	}))
	s.equal("the copies", s.home.Read("skill/SKILL.md")+s.home.Read("hooks/a.json"), skill+hooks)
	s.equal("the scripts",
		s.home.Read("skill/scripts/a.sh")+s.home.Read("hooks/scripts/a.sh")+s.home.Read("skill/archive.sh"),
		script+script+archive)
}

func TestOnlyHooksThatWouldLoseAFileGetAFolderOfTheirOwn(t *testing.T) {
	s := newShop(t)
	declares := func(command string) string { return `{"hooks": {"start": [{"command": "` + command + `"}]}}` }
	s.blueprints.Write(files{
		"squads/mine/MANIFEST.md": "---\nskills: [a, b, c, d]\n---\n",
		"skills/a/SKILL.md":       "A", "skills/b/SKILL.md": "B", "skills/c/SKILL.md": "C", "skills/d/SKILL.md": "D",

		"skills/a/hooks/codex/hooks.json": declares(`cd .codex\/hooks; cat .codex/hooks.json`), "skills/a/hooks/codex/lib": "a",
		"skills/b/hooks/codex/hooks.json": declares(".codex/hooks/lib/b"), "skills/b/hooks/codex/lib/b": "b",
		"skills/c/hooks/codex/hooks.json": declares(".codex/hooks/lib/c"), "skills/c/hooks/codex/lib/c": "c",
		"skills/c/hooks/codex/limits.json": `{"max": 3}`, "skills/d/hooks/codex/limits.json": `{"max": 4}`,
	})
	root, err := os.OpenRoot(s.home.Dir)
	s.must(err)
	defer root.Close()
	var entries []string
	s.must(s.Use(t.Context(), "mine", func(kit squad.Kit) error {
		declarations, err := kit.CopyHooksTo(root, ".codex/hooks", "codex")
		for _, declaration := range declarations {
			entries = append(entries, string(declaration.Events["start"][0]))
		}
		return err
	}))
	s.equal("the declarations", strings.Join(entries, " "), `{"command": "cd .codex\/hooks-skills-a; cat .codex/hooks.json"} `+
		`{"command": ".codex/hooks/lib/b"} {"command": ".codex/hooks-skills-c/lib/c"}`)
	for name, want := range (files{
		"hooks-skills-a/lib": "a", "hooks/lib/b": "b", "hooks-skills-c/lib/b": "b", "hooks-skills-c/lib/c": "c",
		"hooks-skills-c/limits.json": `{"max": 3}`, "hooks/limits.json": `{"max": 4}`,
	}) {
		s.equal(name, s.home.Read(".codex/"+name), want)
	}
}

func TestAShippedSquadFollowsTheReleaseUnlessItWasEdited(t *testing.T) {
	s := newShop(t)
	const old = "---\ndescription: Of an earlier release\n---\n"
	entry := func(name string) string {
		return fmt.Sprintf(`"squads/%s": {"marketplace": "built-in", "files": {"squads/%[1]s/MANIFEST.md": "%x"}}`,
			name, sha256.Sum256([]byte(old)))
	}
	s.blueprints.Write(files{
		"installed.json":                 "{" + entry("code-review") + "," + entry("research") + "}",
		"squads/code-review/MANIFEST.md": old, "squads/research/MANIFEST.md": old + "Mine.",
	})
	s.equal("whether code-review needs a project", fmt.Sprint(s.NeedsProject(t.Context(), "code-review")), "true")
	s.equal("the edited one", s.blueprints.Read("squads/research/MANIFEST.md"), old+"Mine.")
}

func TestASquadOrItsSkillAsksForAProject(t *testing.T) {
	s := newShop(t)
	s.blueprints.Write(files{"skills/diffs/SKILL.md": "---\naccess: {project: true}\n---\n"})
	for frontmatter, want := range map[string]bool{
		"access:\n  project: true":                               true,
		"access:\n  project: no":                                 false,
		"description: Not: YAML\naccess:\n  project: Yes # mine": true,
		"description: Not: YAML\naccess: {project: true}":        true,
		"skills: diffs":                                          true,
	} {
		s.blueprints.Write(files{"squads/mine/MANIFEST.md": "---\n" + frontmatter + "\n---\n"})
		s.equal(frontmatter, fmt.Sprint(s.NeedsProject(t.Context(), "mine")), fmt.Sprint(want))
	}
	s.blueprints.Write(files{"squads/mine/MANIFEST.md": "---\naccess: {project: api}\n---\n"})
	s.refused(s.Use(t.Context(), "mine", nil), `access.project is "api"; write true or false`)
}
