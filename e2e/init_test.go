package e2e_test

import (
	"os"
	"slices"
	"strings"
	"testing"

	fakediscord "github.com/openswarm/openswarm/internal/fake/discord"
	fakelinear "github.com/openswarm/openswarm/internal/fake/linear"
	"github.com/openswarm/openswarm/pkg/task"
)

// unconfigured keeps the services, and forgets all that the user knew of them.
func (w *world) unconfigured() *world {
	w.needsDefaultSandbox()
	w.check(os.RemoveAll(w.dir.Dir + "/.openswarm"))
	w.env = slices.DeleteFunc(w.env, func(entry string) bool {
		return strings.HasPrefix(entry, "LINEAR_") || strings.HasPrefix(entry, "DISCORD_")
	})
	return w
}

// initAtFakes returns the arguments of an `init` that can reach no real service.
func (w *world) initAtFakes(flags ...string) []string {
	return append([]string{"init", "--github-api-url", w.github.APIURL, "--linear-api-url", w.linear.URL, "--discord-api-url", w.discord.URL}, flags...)
}

func (w *world) expectMode(name string, want os.FileMode) {
	w.t.Helper()
	info, err := os.Stat(w.dir.Dir + "/" + name)
	w.check(err)
	equal(w, "the mode of "+name, info.Mode().Perm(), want)
}

// writtenConfig leaves out the comments.
func (w *world) writtenConfig() string {
	lines := slices.DeleteFunc(strings.Split(w.dir.Read(".openswarm/config.yaml"), "\n"), func(line string) bool { return strings.HasPrefix(line, "#") })
	return strings.Join(strings.Fields(strings.Join(lines, " ")), " ")
}

func TestInitLeadsFromNothingToAPullRequest(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.repo.Commit(files{"package.json": `{"scripts": {"test": "node test.js"}, "dependencies": {"left-pad": "1"}}`, "package-lock.json": "{}"})
	w.withAllServices().unconfigured()
	w.linear.AddTeam("DES", fakelinear.UsualStates()...)
	w.discord.SetInvited(false)
	w.dir.Write(files{"bin/claude": "#!/bin/sh\necho 1.0", "bin/codex": "#!/bin/sh\necho 2.0", ".codex/auth.json": `{"tokens": {}}`})

	wizard := w.inTerminal(300, 80, w.initAtFakes()...)
	converse := func(steps ...[2]string) {
		for _, step := range steps {
			wizard.await(step[0])
			wizard.enter(step[1])
		}
	}
	secretly := func(after, service, token string) {
		wizard.awaitText(service+"'s question", func(text string) bool {
			return strings.Contains(text, after) && strings.HasSuffix(text, service+" token (not shown; Enter skips it):") && !wizard.echoes()
		})
		wizard.enter(token)
	}
	converse(
		[2]string{"Repository to work on [" + w.repo.Dir + "]:", "~"},
		[2]string{"~ is not in a git repository", ""},
		[2]string{"Command that tests it [npm test]:", `grep -qx "${ANSWER:-42}" answer.txt # yes: "really"`},
		[2]string{"prepares a fresh checkout [npm ci", "none"},
		[2]string{"1. Codex, paid by your login 2. Claude Code, with no login or key", "7"},
		[2]string{"Type a number from 1 to 2", ""},
	)
	secretly("", "GitHub", "ghp_mistyped")
	secretly("GitHub cannot be used yet: the token was refused", "GitHub", " "+w.github.Token+" ")
	secretly("will be by swarm-keeper", "Linear", "lin_api_mistyped")
	secretly("Linear cannot be used yet: the token was refused", "Linear", w.linear.APIKey)
	converse([2]string{"1. DES, Team DES 2. ENG, Team ENG", "eng"}, [2]string{"with this label [none]:", ""})
	wizard.await("https://linear.app/settings/api/applications/new?manifest=")
	secretly("", "Discord", "mistyped.token")
	secretly("Discord cannot be used yet: the token was refused", "Discord", "Bot "+w.discord.Token)
	wizard.await("https://discord.com/oauth2/authorize?client_id=600000000000000001&scope=bot+applications.commands&permissions=309237746688", "in no channel yet")
	w.discord.SetInvited(true)
	converse([2]string{"[look again]:", ""}, [2]string{"1. #swarm in Acme", ""}, [2]string{"command it [100]:", "@me"}, [2]string{"only digits", ""})
	equal(w, "exit status", wizard.wait(), 0)

	tokens := []string{w.github.Token, w.linear.APIKey, w.discord.Token}
	w.lacks(wizard.output.String()+w.writtenConfig(), append(tokens, "mistyped", "#private", "#lounge")...)
	w.contains(w.dir.Read(".openswarm/.env"), "GITHUB_TOKEN="+tokens[0]+"\nLINEAR_API_KEY="+tokens[1]+"\nDISCORD_TOKEN="+tokens[2]+"\n")
	w.contains(w.writtenConfig(), "adapter: codex projects: - path: ~/my app setup: \"true\" test:", "teamId: ENG", `channelId: "`+w.discord.ChannelID+`" allowedUsers: ["`+fakediscord.OwnerID+`"]`)
	w.expectMode(".openswarm/.env", 0o600)
	w.expectMode(".openswarm", 0o700)
	equal(w, "the schema", strings.TrimSpace(w.dir.Read(".openswarm/config.schema.json")), w.cli("schema"))
	w.contains(w.cli("doctor"), "agent codex: 2.0, paid by your login", "`grep -qx \"${ANSWER:-42}\" answer.txt # yes: \"really\"`")

	w.dir.Write(files{".openswarm/config.yaml": strings.Replace(w.dir.Read(".openswarm/config.yaml"), "adapter: codex",
		"adapter: command\nadapters: {command: {argv: [~/agent.sh]}}\nweb: {listen: \"127.0.0.1:0\"}", 1)})
	id := w.addIssue()
	w.start()
	w.message("needs approval")
	w.say("!approve")
	w.contains(w.await(id, task.Succeeded, "").PullRequestURL, "/acme/app/pull/1")
}

func TestInitAsksWhatToSetUpAndLetsEverythingBeSkipped(t *testing.T) {
	t.Parallel()
	w := newWorld(t).unconfigured()
	chat := w.inTerminal(200, 50, "init")
	chat.await("What to set up [1]:")
	chat.enter("2")
	chat.await("Number of agents")
	chat.press("\x04")
	equal(w, "exit status at the end of input", chat.wait(), 1)

	daemon := w.inTerminal(200, 50, "init")
	for _, step := range [][2]string{{"What to set up", ""}, {"Repository to work on", "none"}, {"GitHub token", ""}, {"Linear token", ""}, {"Discord token", ""}} {
		daemon.await(step[0])
		daemon.enter(step[1])
	}
	equal(w, "exit status", daemon.wait(), 0)
	w.contains(daemon.text(), "no agent was found; install")
	equal(w, "the config", w.writtenConfig(), "")
	w.expectMode(".openswarm/.env", 0o600)
	w.cli("validate")
}

func TestCtrlCAtATokenGivesTheTerminalItsEchoBack(t *testing.T) {
	t.Parallel()
	w := newWorld(t).unconfigured()
	wizard := w.inTerminal(200, 50, "init", "--daemon")
	wizard.await("Repository to work on")
	wizard.enter("none")
	wizard.await("GitHub token")
	w.waitFor("the echo to go", func() bool { return !wizard.echoes() })
	wizard.press(ctrlC)
	equal(w, "exit status", wizard.wait(), 1)
	equal(w, "the terminal echoes", wizard.echoes(), true)
	w.contains(wizard.text(), "nothing was done")
}

func TestInitNeedsNoTerminalAndNeverOverwrites(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.repo.Commit(files{"go.mod": "module app\n"})
	w.withAllServices().unconfigured()
	w.linear.AddTeam("DES", fakelinear.UsualStates()...)
	const mine = "# mine\r\nGITHUB_TOKEN=ghp_expired\r\nLINEAR_API_KEY=" // and no line break at its end
	w.dir.Write(files{".openswarm/.env": mine + w.linear.APIKey, ".openswarm/config.schema.json": "mine"})
	w.env = append(w.env, "DISCORD_TOKEN="+w.discord.Token, "DISCORD_ALLOWED_USERS=7,8")

	w.fails(2, []string{"init"}, "init --yes")
	w.fails(2, []string{"init", "--yes", "--path", "/", "--agents", "2"}, "--agents is for a team and --path for the daemon")
	w.fails(2, []string{"init", "--yes", "--github-api-url", "http://example.com"}, "plain http")
	w.fails(2, w.initAtFakes("--yes", "--path", w.dir.Dir), "is not in a git repository")
	w.fails(2, w.initAtFakes("--yes", "--adapter", "clod"), "not an adapter")
	w.fails(2, w.initAtFakes("--yes", "--linear-team", "OPS"), "DES, Team DES; ENG, Team ENG; nothing was written")
	w.fails(2, w.initAtFakes("--yes", "--discord-channel", "800000000000000002"), "#swarm in Acme")
	w.fails(0, w.initAtFakes("--yes", "--config", w.dir.Dir+"/other/swarm.yaml"), "Linear is left out: there is no LINEAR_API_KEY", "the same --config")

	w.fails(0, w.initAtFakes("--daemon", "--yes", "--adapter", "gemini", "--linear-team", "des", "--discord-channel", w.discord.ChannelID), "GitHub is left out: the token was refused")
	written := w.writtenConfig()
	w.contains(written, "adapter: gemini", "teamId: DES", `allowedUsers: ["7", "8"]`)
	w.lacks(written, "github", "test:") // what is detected follows the repository
	equal(w, ".env", w.dir.Read(".openswarm/.env"), mine+w.linear.APIKey+"\nDISCORD_TOKEN="+w.discord.Token+"\n")
	w.expectMode(".openswarm/.env", 0o600)
	equal(w, "the schema", w.dir.Read(".openswarm/config.schema.json"), "mine")

	w.fails(1, w.initAtFakes("--yes"), "is already there, and nothing was changed")
	equal(w, "the config", w.writtenConfig(), written)
}

func TestInitKeepsATypedTokenFromBeingOverruledByAStaleOne(t *testing.T) {
	t.Parallel()
	w := newWorld(t).withAllServices().unconfigured()
	w.env = append(w.env, "GITHUB_TOKEN=ghp_expired")
	wizard := w.inTerminal(300, 50, w.initAtFakes("--path", ".")...)
	for _, step := range [][2]string{
		{"tests it", "true"},
		{"fresh checkout", ""},
		{"Use GITHUB_TOKEN, which is set?", ""},
		{"GitHub token (not", w.github.Token},
		{"Linear token", ""},
		{"Discord token", ""},
	} {
		wizard.await(step[0])
		wizard.enter(step[1])
	}
	equal(w, "exit status", wizard.wait(), 0)
	w.contains(w.try("doctor").stdout, "GitHub: acts as swarm-keeper")
}
