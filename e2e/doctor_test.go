package e2e_test

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/openswarm/openswarm/internal/doctor"
	fakechat "github.com/openswarm/openswarm/internal/fake/chat"
)

// diagnose expects a finding on subject with the given status, whose detail and fix have all of want.
func (w *world) diagnose(subject string, status doctor.Status, want ...string) {
	w.t.Helper()
	r := w.try("doctor", "--json")
	report := decode[doctor.Report](w, r.stdout)
	equal(w, "exit status 0", r.code == 0, report.Healthy)
	for _, f := range report.Findings {
		if (f.Status == doctor.Failed || f.Status == doctor.Warning) != (f.Fix != "") || (f.Status == doctor.Failed && report.Healthy) {
			w.t.Errorf("%+v does not fit its status", f)
		}
	}
	if !slices.ContainsFunc(report.Findings, func(f doctor.Finding) bool {
		return f.Subject == subject && f.Status == status && !slices.ContainsFunc(want, func(part string) bool { return !strings.Contains(f.Detail+" "+f.Fix, part) })
	}) {
		w.t.Errorf("want %s %s with %q in:\n%s", subject, status, want, r.stdout)
	}
}

func TestDoctorPassesASoundInstallationAndChangesNothing(t *testing.T) {
	t.Parallel()
	w := newWorld(t).withAllServices()
	w.addIssue()
	w.set("sandbox", "{mode: off}") // a sandbox that is off is worth a warning, and fails nothing
	w.check(os.Chmod(w.dir.Dir+"/.openswarm/.env", 0o600))
	w.contains(w.cli("doctor"),
		"ok    git: 2.", "warn  sandbox: it is off", "      Set sandbox.mode to auto.\n", "ok    disk:", "; tasks: 0", "-     daemon: not running", "ok    agent command:",
		"project app: results are pull requests into main of acme/app", "tested by `~/test.sh`",
		"Linear: may read and write the issues of ENG", "Discord: Swarm works in #swarm in Acme", "GitHub: acts as swarm-keeper", "Nothing has failed")
	w.expectCalls("")
	equal(w, "writes", w.linear.Writes()+w.discord.Counts().Posts+len(w.github.PullRequests()), 0)
	equal(w, "branches", len(w.repo.Branches())+len(w.origin.Branches()), 0)
}

func TestDoctorChecksEachServicesPermissions(t *testing.T) {
	t.Parallel()
	w := newWorld(t).withAllServices()
	w.linear.Forbid("moveIssue")
	w.diagnose("Linear", doctor.Failed, "may read and write")
	w.linear.RenameState("ENG", "In Progress", "Doing")
	w.set("linear", strings.Replace(w.sections["linear"], "teamId: ENG", "teamId: ENG, states: {inProgress: Busy}", 1))
	w.diagnose("Linear", doctor.Failed, `no state called "Busy"`, "Doing")
	w.linear.SetKeyRevoked(true)
	w.diagnose("Linear", doctor.Failed, "Security & access")

	w.discord.Withhold(fakechat.OpenThreads)
	w.diagnose("Discord", doctor.Warning, "allow the bot Create Public Threads.")
	w.discord.SetDenied(true)
	w.diagnose("Discord", doctor.Failed, "allow it Send Messages.")
	w.discord.SetInvited(false)
	w.diagnose("Discord", doctor.Failed, "Invite it with https://discord.com/oauth2/authorize?client_id=6")
	w.discord.RefuseIntent()
	w.diagnose("Discord", doctor.Failed, "Message Content Intent")
	w.discord.SetDown(true)
	w.diagnose("Discord", doctor.Failed, "check the network")

	w.set("github", strings.Replace(w.sections["github"], "{", "{repos: acme/gone, ", 1))
	w.diagnose("GitHub", doctor.Failed, "the CI of acme/gone")
	w.github.SetForbidden("/status", true)
	w.diagnose("project app", doctor.Failed, "commit statuses")
	w.github.SetForbidden("/pulls", true)
	w.diagnose("project app", doctor.Failed, "write contents and pull requests")
	w.github.SetForbidden("receive-pack", true)
	w.diagnose("project app", doctor.Failed, "nothing can be pushed", "the right to read and write")
	w.github.SetToken("ghp_another")
	w.diagnose("GitHub", doctor.Failed, "Bad credentials")
	w.diagnose("project app", doctor.Failed, "no base to start from", "github.token")
}

func TestDoctorChecksProjects(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.project("workflow: nowhere, baseBranch: trunk")
	w.diagnose("project app", doctor.Failed, `"trunk" does not exist`)
	w.diagnose("project app", doctor.Failed, "nowhere")
	w.diagnose("project app", doctor.Warning, "no test command")
	w.repo.Commit(files{"package.json": `{"scripts": {"test": "jest"}}`, "package-lock.json": "{}", ".gitattributes": "*.bin filter=lfs\n"})
	w.diagnose("project app", doctor.Failed, "`npm test` cannot run", "Install npm")
	w.diagnose("project app", doctor.Failed, "Install git-lfs")
	w.dir.Write(files{"bin/npm": "#!/bin/sh"})
	w.diagnose("project app", doctor.Passed, "tested by `npm test`")
	w.set("projects", "[]")
	w.diagnose("projects", doctor.Warning, "openswarm project add")
}

func TestDoctorChecksAgentsAndTheirLogins(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		adapter, remedy string
		key             string
		login           files
	}{
		{"claude", "Run `claude` and log in", "ANTHROPIC_API_KEY", files{".claude/.credentials.json": `{"claudeAiOauth": {}}`}},
		{"codex", "`codex login`", "OPENAI_API_KEY", files{".codex/auth.json": `{"tokens": {}}`}},
		{"gemini", "sign in with Google", "GEMINI_API_KEY", files{".gemini/oauth_creds.json": "{}"}},
		{"copilot", "`copilot login`", "COPILOT_PROVIDER_BASE_URL", files{".copilot/config.json": `{"loggedInUsers": [{}]}`}},
		{"openclaw", "Set OPENAI_API_KEY", "OPENAI_API_KEY", nil},
	} {
		t.Run(c.adapter, func(t *testing.T) {
			t.Parallel()
			w, subject := newWorld(t), "agent "+c.adapter
			w.set("adapter", c.adapter)
			w.diagnose(subject, doctor.Failed, "does not start", "npm install -g")
			// It shows whether it was given a key or the home, as a model call would need.
			w.dir.Write(files{"bin/" + c.adapter: "#!/bin/sh\necho \"$* $" + c.key + "\" ~/.c* ~/.g* | sed 's|/[^ ]*\\*||g'"})
			w.diagnose(subject, doctor.Failed, "no login or key", c.remedy)
			if w.dir.Write(c.login); c.login != nil {
				if c.adapter == "gemini" {
					w.diagnose(subject, doctor.Warning, "without a Code Assist licence", "Set GEMINI_API_KEY")
					w.env = append(w.env, "GOOGLE_CLOUD_PROJECT=ours")
				}
				w.diagnose(subject, doctor.Passed, "--version, paid by your login")
				w.set("adapters", "{"+c.adapter+": {billing: api}}")
				w.diagnose(subject, doctor.Failed, "billing")
			}
			w.env = append(w.env, c.key+"=sk-not-a-real-key")
			w.diagnose(subject, doctor.Passed, "--version, paid by")
		})
	}
}

func TestDoctorChecksTheMachineEvenWithABrokenConfig(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.dir.Write(files{".openswarm/.env": ""})
	w.check(os.Chmod(w.dir.Dir+"/.openswarm/.env", 0o644))
	w.diagnose("config", doctor.Warning, "chmod 600")
	w.set("node", "{minFreeDiskMb: 999999999}")
	w.diagnose("disk", doctor.Failed, "node.minFreeDiskMb")
	w.set("adapters", "{command: {argv: [~/gone.sh]}}")
	w.diagnose("agent command", doctor.Failed, "adapters.command.argv")
	w.set("adapter", "lmstudio")
	w.diagnose("agent lmstudio", doctor.Failed, "only in the TypeScript OpenSwarm")
	w.set("database", "{}")
	w.dir.Write(files{".openswarm/openswarm.db": "not a database"})
	w.diagnose("database", doctor.Failed, "restore it from a backup")

	w.set("adaptor", "claude")
	w.diagnose("config", doctor.Failed, "did you mean adapter?")
	w.check(os.Remove(w.dir.Dir + "/bin/git"))
	w.diagnose("git", doctor.Failed, "Install git")
	for version, status := range map[string]doctor.Status{"2.25.1": doctor.Failed, "2.34.1": doctor.Warning, "2.39.5 (Apple Git-154)": doctor.Passed, "3.0.0": doctor.Passed} {
		w.dir.Write(files{"bin/git": "#!/bin/sh\necho 'git version " + version + "'"})
		w.diagnose("git", status, version[:4])
	}
}
