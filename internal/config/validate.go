package config

import (
	"fmt"
	"net/netip"
	"net/url"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/openswarm/openswarm/pkg/runner"
)

// validate checks what one key alone cannot show, and resolves paths.
func (r *reader) validate() {
	r.validateAdapters()
	r.validateServices()
	r.validateProjects()
	r.validateTimes()
	r.validatePricing()
	r.validateRoles("autonomous.defaultRoles", r.cfg.Autonomous.DefaultRoles)

	r.validateSchedule("autonomous.schedule", r.cfg.Autonomous.Schedule)
	if schedule := r.cfg.PRProcessor.Schedule; schedule != "" {
		r.validateSchedule("prProcessor.schedule", schedule)
	}
	r.validateChoice("sandbox.mode", r.cfg.Sandbox.Mode, "auto", "required", "off")
	if r.cfg.Database.URL != "" {
		r.fail("database.url", "this version stores its data in SQLite only; leave the key empty")
	}
}

func (r *reader) validateSchedule(key, expression string) {
	if _, err := runner.ParseSchedule(expression); err != nil {
		r.fail(key, "%v", err)
	}
}

func (r *reader) validateChoice(key, value string, choices ...string) {
	if value != "" && !slices.Contains(choices, value) {
		r.fail(key, "%q is not one of: %s", value, strings.Join(choices, ", "))
	}
}

// CheckAdapter returns an error unless name is an adapter that is fully configured.
func (c *Config) CheckAdapter(name string) error {
	var problem string
	switch {
	case name == "":
		problem = "no agent was found; install Claude Code, or name any program in adapters.command.argv"
	case name != AdapterClaude && name != AdapterCommand:
		problem = fmt.Sprintf("%q is not an adapter of this version; use %s or %s", name, AdapterClaude, AdapterCommand)
	case name == AdapterCommand && len(c.Adapters.Command.Argv) == 0:
		problem = "the command adapter has no program; name one in adapters.command.argv"
	default:
		return nil
	}
	return &Error{Problems: []string{problem}}
}

func (r *reader) validateAdapter(key, name string) {
	if err := r.cfg.CheckAdapter(name); name != "" && err != nil {
		r.fail(key, "%v", err)
	}
}

func (r *reader) validateAdapters() {
	cfg := r.cfg
	r.validateAdapter("adapter", cfg.Adapter)
	r.validateChoice("adapters.claude.billing", cfg.Adapters.Claude.Billing, BillingSubscription, BillingAPI)
	r.validatePassedEnv("adapters.claude.env", cfg.Adapters.Claude.Env)
	r.validatePassedEnv("adapters.command.env", cfg.Adapters.Command.Env)

	argv := cfg.Adapters.Command.Argv
	// The program must not come from the worktree, where an agent could replace it.
	if len(argv) > 0 && strings.ContainsRune(argv[0], filepath.Separator) {
		var err error
		if argv[0], err = absolute(argv[0], r.dir); err != nil {
			r.fail("adapters.command.argv", "%v", err)
		}
	}
	if cfg.Adapter == "" {
		if _, err := exec.LookPath(AdapterClaude); err == nil {
			cfg.Adapter = AdapterClaude
		} else if len(argv) > 0 {
			cfg.Adapter = AdapterCommand
		}
	}
}

func (r *reader) validatePassedEnv(key string, names []string) {
	for _, name := range names {
		if strings.Contains(name, "=") {
			r.fail(key, "list only the names of variables, and set their values in the .env beside the config")
		} else if slices.Contains(r.cfg.serviceTokens(), r.cfg.Env[name]) {
			r.fail(key, "%s holds a service's token, which agents never get; remove it from the list", name)
		}
	}
}

func (r *reader) validateServices() {
	linear, discord := &r.cfg.Linear, &r.cfg.Discord
	// A pasted token often brings a space or a line break with it.
	for _, token := range []*string{&linear.APIKey, &discord.Token, &r.cfg.GitHub.Token} {
		*token = strings.TrimSpace(*token)
	}
	r.validateURL("linear.apiUrl", linear.APIURL)
	r.validateURL("discord.apiUrl", discord.APIURL)
	r.validateURL("github.apiUrl", r.cfg.GitHub.APIURL)
	r.validateURL("notifications.slackWebhookUrl", r.cfg.Notifications.SlackWebhookURL)
	r.validateURL("notifications.webhookUrl", r.cfg.Notifications.WebhookURL)

	switch {
	case linear.APIKey != "" && len(linear.Teams) == 0:
		r.fail("linear", "teamId is missing; set it to the team's key, such as ENG")
	case linear.APIKey == "" && len(linear.Teams) > 0:
		r.warn("linear", "apiKey is empty, so Linear is off")
	}
	switch {
	case discord.Token != "" && discord.ChannelID == "":
		r.fail("discord", "channelId is missing; copy it from the channel's menu in Discord's developer mode")
	case discord.Token == "" && discord.ChannelID != "":
		r.warn("discord", "token is empty, so Discord is off")
	case discord.Token != "" && len(discord.AllowedUsers)+len(discord.AllowedRoles) == 0:
		r.warn("discord", "allowedUsers and allowedRoles are empty, so nobody can command the bot")
	}
}

func (r *reader) validateURL(key, address string) {
	if address == "" {
		return
	}
	parsed, err := url.Parse(address)
	if err != nil || parsed.Host == "" || (parsed.Scheme != "https" && parsed.Scheme != "http") {
		r.fail(key, "want an address that starts with https://")
		return
	}
	ip, _ := netip.ParseAddr(parsed.Hostname()) // a name is no loopback address
	if parsed.Scheme == "http" && !ip.IsLoopback() && parsed.Hostname() != "localhost" {
		r.fail(key, "plain http would expose the token, and is accepted on loopback only; use https")
	}
}

func (r *reader) validateProjects() {
	for i, root := range r.cfg.Autonomous.AllowedProjects {
		key := fmt.Sprintf("autonomous.allowedProjects[%d]", i)
		resolved, err := resolve(root, r.dir)
		if err != nil {
			r.fail(key, "%v", err)
		} else if len(repositoriesAt(resolved)) == 0 {
			r.warn(key, resolved+" is not a git repository, and has none directly in it")
		}
		r.cfg.Autonomous.AllowedProjects[i] = resolved
	}
	for i := range r.cfg.Projects {
		key := fmt.Sprintf("projects[%d]", i)
		r.validateProject(key, &r.cfg.Projects[i], r.cfg.Projects[:i])
		r.validateRoles(key+".roles", r.cfg.Projects[i].Roles)
	}
}

func (r *reader) validateProject(key string, project *Project, earlier []Project) {
	if project.Path == "" {
		r.fail(key, "path is missing; set it to the repository's folder")
		return
	}
	var err error
	if project.Path, err = resolve(project.Path, r.dir); err != nil {
		r.fail(key+".path", "%v", err)
		return
	}
	if !isRepository(project.Path) {
		r.fail(key+".path", "%s is not the root of a git repository; correct the path", project.Path)
	}
	for _, other := range earlier {
		if other.Path == project.Path || (other.Name != "" && strings.EqualFold(other.Name, project.Name)) {
			r.fail(key, "an earlier project has the same name or path; keep one")
		}
	}
}

func (r *reader) validateRoles(key string, roles Roles) {
	if on := roles.Worker.Enabled; on != nil && !*on {
		r.fail(key+".worker.enabled", "nothing gets done without the Worker; to stop work, set autonomous.enabled to false")
	}
	r.validateAdapter(key+".draft.adapter", roles.Draft.Adapter)
	r.validateAdapter(key+".worker.adapter", roles.Worker.Adapter)
	r.validateAdapter(key+".reviewer.adapter", roles.Reviewer.Adapter)
	r.validateAdapter(key+".documenter.adapter", roles.Documenter.Adapter)

	r.warnIfSet(key+".tester", "has no effect: the Tester is the project's test command, not an agent", "adapter", "model")
	for _, role := range []string{".draft", ".tester", ".documenter"} {
		r.warnIfSet(key+role, "has no effect: only the Worker and the Reviewer escalate", "escalateModel", "escalateAfterIteration")
	}
}

func (r *reader) warnIfSet(block, text string, names ...string) {
	for _, name := range names {
		if key := block + "." + name; r.lines[key] > 0 {
			r.warn(key, text)
		}
	}
}
