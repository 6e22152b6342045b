package guard_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/openswarm/openswarm/internal/guard"
)

func TestWhichPathsInstructAnAgent(t *testing.T) {
	t.Parallel()
	for path, instructs := range map[string]bool{
		"AGENTS.md": true, "a/b/agents.MD": true, "AGENTS.override.md": true, "CLAUDE.local.md": true,
		"web/GEMINI.md":      true,
		".claude/rules/a.md": true, "web/.claude/skills/a/run.py": true, ".codex/config.toml": true,
		".gemini/.env":              true,
		".agents/skills/a/SKILL.md": true, ".github/copilot-instructions.md": true, ".github/instructions/a.md": true,
		".github/agents/a.agent.md": true, "a.instructions.md": true, ".mcp.json": true, ".geminiignore": true,
		"SOUL.md": true, "skills/a/SKILL.md": true, ".openclaw/extensions/a.js": true,
		"README.md": false, "docs/user.md": false, "agents/a.go": false, "skills/a.py": false, "MY_AGENTS.md": false,
		".github/workflows/ci.yml": false, "instructions/a.md": false,
	} {
		got := between(nil, tree{path: "a"}).check(t, guard.Rules{}).Instructions
		if slices.Equal(got, []string{path}) != instructs {
			t.Errorf("%s: got %q, want it to instruct to be %t", path, got, instructs)
		}
	}
}

func TestWhatInstructionsPullIn(t *testing.T) {
	t.Parallel()
	imports := tree{
		"CLAUDE.md": "\uFEFF@docs/a.md\r\nSee @package.json, **@docs/my\\ notes.md** " +
			"and @docs/new.md#top. Not `@x.md`, me@y.md or @../z.md.",
		"docs/a.md":       "@deep/b.txt @a.md",
		"web/GEMINI.md":   "@./rules.md",
		"docs/deep/b.txt": "@../../c.md",
	}
	links := tree{
		"CLAUDE.md":       "-> hop",
		"hop":             "-> docs/ai.md",
		"docs/ai.md":      "@more.md",
		".claude":         "-> agent",
		"agent/skills":    "-> ../shared",
		"shared/a.md":     "@../d.md",
		".github":         "-> meta",
		"meta/CODEOWNERS": "",
		"other":           "-> src",
	}
	for name, test := range map[string]struct {
		base, change tree
		want         string
	}{
		"imports": {
			imports,
			tree{"docs/a.md": "", "package.json": "", "docs/my notes.md": ""},
			"docs/a.md,docs/my notes.md,package.json",
		},
		"imports of imports":      {imports, tree{"c.md": "", "web/rules.md": "", "rules.md": ""}, "c.md,web/rules.md"},
		"one that the base lacks": {imports, tree{"docs/new.md": ""}, "docs/new.md"},
		"no imports":              {imports, tree{"x.md": "", "y.md": "", "z.md": "", "docs/b.md": ""}, ""},
		"an import that is added": {imports, tree{"CLAUDE.md": "@x.md", "x.md": ""}, "CLAUDE.md"},
		"a link above an import":  {tree{"CLAUDE.md": "@docs/new.md"}, tree{"docs": "-> e", "e/new.md": ""}, "docs"},
		"a link above a file": {
			tree{"web/AGENTS.md": "a"}, tree{"web/AGENTS.md": gone, "web": "-> e"}, "web,web/AGENTS.md",
		},
		"a link for .github": {nil, tree{".github": "-> e", "e/agents/a.md": "", "docs": "-> e"}, ".github"},
		"a linked file": {
			links,
			tree{"docs/ai.md": "", "hop": "-> e", "docs/more.md": "", "more.md": ""},
			"docs/ai.md,docs/more.md,hop,more.md",
		},
		"a linked folder": {
			links,
			tree{"agent/rules/a.md": "", "shared/b.md": "", "d.md": "", "src/a": ""},
			"agent/rules/a.md,d.md,shared/b.md",
		},
		"a linked .github":    {links, tree{"meta/agents/a.md": "", "meta/CODEOWNERS": "a"}, "meta/agents/a.md"},
		"a folder for a link": {links, tree{"hop": gone, "hop/a": ""}, "hop,hop/a"},
	} {
		got := between(test.base, test.base.with(test.change)).check(t, guard.Rules{}).Instructions
		if strings.Join(got, ",") != test.want {
			t.Errorf("%s: got %q, want %s", name, got, test.want)
		}
	}
	got := renamed("AGENTS.md", "web/CLAUDE.md", "a").check(t, guard.Rules{}).Instructions
	if !slices.Equal(got, []string{"AGENTS.md", "web/CLAUDE.md"}) {
		t.Errorf("got %q, want both sides of a rename", got)
	}
}

func TestWhatSettingsNameInstructsOnlyAnAgentThatTrustsThem(t *testing.T) {
	t.Parallel()
	base := tree{
		".claude/settings.json": `{"allow": ["Bash(src/a.sh)"],
			"hooks": [{"command": "\"$CLAUDE_PROJECT_DIR\"/hook.sh -v"}]}`,
		".mcp.json": `{"mcpServers": {"a": {"command": "node", "args": ["./tools/mcp.js"]}}}`,
		".codex/config.toml": "project_doc_fallback_filenames = ['TEAM.md']\n" +
			"model_instructions_file = 'prompt.txt'\n",
		"tools/mcp.js": "a",
	}
	work := base.with(tree{"hook.sh": "", "tools/mcp.js": "", "web/TEAM.md": "", "prompt.txt": "", "src/a.sh": ""})
	for trusts, want := range map[bool][]string{
		false: nil, true: {"hook.sh", "prompt.txt", "tools/mcp.js", "web/TEAM.md"},
	} {
		got := between(base, work).check(t, guard.Rules{TrustAgentConfig: trusts}).Instructions
		if !slices.Equal(got, want) {
			t.Errorf("with trust %t: got %q, want %q", trusts, got, want)
		}
	}
}

func TestAProtectedInstructionIsMentionedOnce(t *testing.T) {
	t.Parallel()
	change, rules := between(
		nil,
		tree{".claude/CLAUDE.md": "a", "AGENTS.md": "a"},
	), guard.Rules{
		Protected: guard.DefaultProtected(),
	}
	held := change.check(t, rules)
	expect(t, "held", held.Noted, "AGENTS.md instructs agents")
	rules.Allowed = held.Stamps
	allowed := change.check(t, rules)
	expect(t, "allowed", allowed.Noted, ".claude/CLAUDE.md is protected", "AGENTS.md instructs agents")
	if len(allowed.Instructions) != 2 {
		t.Errorf("got %q, want an allowed file to be kept from the Reviewer too", allowed.Instructions)
	}
}
