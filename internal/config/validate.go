package config

import (
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/openswarm/openswarm/pkg/runner"
)

// validate checks what one key alone cannot show, and resolves paths.
func (r *reader) validate() {
	r.trimSecrets()
	r.chooseOperationsAdapter()
	r.validateAdapters()
	r.validateMCPServers()
	r.validateSandbox()
	r.validateServices()
	r.validatePulls()
	r.validateWebhooks()
	r.validateWeb()
	r.validateNotify()
	r.validateOperations()
	r.validateProjects()
	r.validateTimes()
	r.validatePricing()
	r.warnOfPlainSecrets()
	r.validatePatterns("protectedPaths", r.cfg.ProtectedPaths)
	r.validateRoles("autonomous.defaultRoles", r.cfg.Autonomous.DefaultRoles)

	r.validateDecomposition()
	r.validateSchedule("autonomous.schedule", r.cfg.Autonomous.Schedule)
	r.validateDatabase()
}

func (r *reader) validateDecomposition() {
	auto := r.cfg.Autonomous
	if auto.Decomposition.PlannerModel != "" && auto.DefaultRoles.Planner.Model != "" {
		r.fail("autonomous.decomposition.plannerModel", "planner.model sets the same thing; keep one")
	}
	if roles := r.cfg.ResolveRoles(Project{}, Choice{}); roles.Planner.Enabled && !roles.Draft.Enabled {
		r.warn("autonomous.decomposition", "has no effect while the Draft is off, since that estimates a task's size")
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

func (r *reader) validateURL(key, address string) {
	if err := CheckURL(address); err != nil && address != "" {
		r.fail(key, "%v", err)
	}
}

// CheckURL returns an error, which does not quote it, for an address that secrets must not go to.
func CheckURL(address string) error {
	parsed, err := url.Parse(address)
	if err != nil || parsed.Host == "" || (parsed.Scheme != "https" && parsed.Scheme != "http") {
		return errors.New("want an address that starts with https://")
	}
	ip, _ := netip.ParseAddr(parsed.Hostname()) // a name is no loopback address
	if parsed.Scheme == "http" && !ip.IsLoopback() && parsed.Hostname() != "localhost" {
		return errors.New("plain http would expose the token, and is accepted on loopback only; use https")
	}
	return nil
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
		r.validatePatterns(key+".protectedPaths", r.cfg.Projects[i].ProtectedPaths)
		r.validateRecipe(key+".", &r.cfg.Projects[i].Recipe)
		r.validateProjectPullRequest(key+".pullRequest", r.cfg.Projects[i].PullRequest)
		r.validateNetworkGrants(key+".sandbox", r.cfg.Projects[i].Sandbox)
		r.validateCopied(key+".copy", r.cfg.Projects[i].Copy)
		r.validateRoles(key+".roles", r.cfg.Projects[i].Roles)
	}
}

func (r *reader) validateCopied(list string, paths []string) {
	for i, path := range paths {
		if !filepath.IsLocal(path) {
			r.fail(fmt.Sprintf("%s[%d]", list, i),
				"%s is not inside the project; write it from the repository's root, such as .env.test", path)
		}
	}
}

func (r *reader) validateProject(key string, project *Project, earlier []Project) {
	switch {
	case project.URL != "":
		r.validateProjectURL(key, project)
	case project.Path == "":
		r.fail(key, "path is missing; set it to the repository's folder, or set url to its address")
		return
	default:
		var err error
		project.Path, err = resolve(project.Path, r.dir)
		if err != nil {
			r.fail(key+".path", "%v", err)
			return
		}
		if !isRepository(project.Path) {
			r.fail(key+".path", "%s is not the root of a git repository; correct the path", project.Path)
		}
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
	r.validateAgentRole(key+".draft", roles.Draft)
	r.validateAgentRole(key+".planner", roles.Planner)
	r.validateAgentRole(key+".worker", roles.Worker)
	r.validateAgentRole(key+".reviewer", roles.Reviewer)
	r.validateAgentRole(key+".documenter", roles.Documenter)

	r.warnIfSet(key+".tester", "has no effect: the Tester is the project's test command, not an agent",
		"adapter", "model", "fallback", "mcpServers", "instructions")
	for _, role := range []string{".draft", ".planner", ".tester", ".documenter"} {
		r.warnIfSet(key+role, "has no effect: only the Worker and the Reviewer escalate",
			"escalateModel", "escalateAfterIteration")
	}
}

func (r *reader) validateAgentRole(key string, role Role) {
	r.validateAdapter(key+".adapter", role.Adapter)
	r.validateAdapter(key+".fallback.adapter", role.Fallback.Adapter)
	if role.Fallback.Adapter == "" && role.Fallback.Model != "" {
		r.fail(key+".fallback", "adapter is missing; name the runtime that stands in")
	}
	if role.Fallback.Adapter != "" && role.Fallback.Adapter == role.Adapter {
		r.fail(key+".fallback.adapter", "a pause holds a whole runtime, so name another than the role's own")
	}
	for _, name := range role.MCPServers {
		if _, defined := r.cfg.MCPServers[name]; !defined {
			r.fail(key+".mcpServers", "there is no server %q; define it in the top-level mcpServers", name)
		}
	}
}

func (r *reader) warnIfSet(block, text string, names ...string) {
	for _, name := range names {
		if key := block + "." + name; r.lines[key] > 0 {
			r.warn(key, text)
		}
	}
}
