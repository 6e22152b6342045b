package config

import (
	"fmt"
	"path"
	"reflect"
	"slices"
	"strings"
)

// allowedUsersVariable is where the TypeScript OpenSwarm has discord.allowedUsers.
const allowedUsersVariable = "DISCORD_ALLOWED_USERS"

// Of the TypeScript OpenSwarm's own adapters, chatGPTAdapters use the login and the models
// of Codex. Nothing stands in for foreignAdapters: that would send code to another provider.
var (
	chatGPTAdapters = []string{"codex-responses", "gpt"}
	foreignAdapters = []string{"local", "lmstudio", "openrouter", "atlascloud", "ollama-cloud", "cc-router", "cursor"}
)

// renamedKeys are keys of the TypeScript OpenSwarm for features that we have. Each gives way to our own.
var renamedKeys = map[string]string{
	"autonomous.dailyTaskCap":       "autonomous.rateLimit.maxTasksPerProject",
	"autonomous.budget.perIssueUsd": "autonomous.budget.perTaskUsd",
	"autonomous.draftModel":         "autonomous.defaultRoles.draft.model",
	"autonomous.workerTimeoutMs":    "autonomous.defaultRoles.worker.timeoutMs",
	"autonomous.reviewerTimeoutMs":  "autonomous.defaultRoles.reviewer.timeoutMs",

	"autonomous.decomposition.plannerTimeoutMs": "autonomous.defaultRoles.planner.timeoutMs",
}

// ignoredKeys match the other keys of the TypeScript OpenSwarm, by their block.
var ignoredKeys = map[string]string{
	"": `language defaultHeartbeatInterval timeWindow pairMode ciWorker monitors dailyReporter
		telemetry mcp reviewAdapter humanSurfaceReadOnly`,
	"discord": "webhookUrl",
	"github":  "checkInterval",
	"autonomous": `includeBacklog worktreeMode allowSameProjectConcurrent maxReflections interTaskCooldownMs
		automationLedgerMode automationDbPath automationLeaseMs shutdownGraceMs models projectAgents jobProfiles
		backlogGrooming verify securityAudit guards stalledInProgressHours infraFailureCircuit unknownScopeAdmission
		workerSandbox factoryDigest retrospectiveProjectId coordinationBoardIssueId adapterRouting mcpPolicies
		periodicReviews orchestrator loopAdvisor`,
	"notifications":             "channel telegramBotToken telegramChatId",
	"autonomous.decomposition":  "maxDepth maxChildrenPerTask dailyLimit autoBacklog decomposeAfterFailures",
	"autonomous.defaultRoles":   "auditor skill-documenter advisor",
	"autonomous.defaultRoles.*": "maxTurns fanout tools effort",
	"prProcessor":               "maxRetries ciTimeoutMs ciPollIntervalMs repoMappings conflictResolver",
}

type legacyAgent struct {
	Name              string `yaml:"name"`
	ProjectPath       string `yaml:"projectPath"`
	Enabled           *bool  `yaml:"enabled"`
	Paused            bool   `yaml:"paused"`
	HeartbeatInterval int    `yaml:"heartbeatInterval"`
	LinearLabel       string `yaml:"linearLabel"`
}

// readLegacy reports whether key belongs to the TypeScript OpenSwarm.
func (r *reader) readLegacy(e entry, key string) bool {
	if _, ok := renamedKeys[key]; ok {
		r.renamed = append(r.renamed, renamedEntry{e, key})
		return true
	}
	switch key {
	case "agents":
		r.readLegacyAgents(e)
		return true
	case "autonomous.budget.perProjectDailyUsd":
		r.read(e.value, reflect.ValueOf(&r.cfg.Autonomous.projectDailyUSD).Elem(), key)
		return true
	case "autonomous.maxConcurrentPerProject":
		r.read(e.value, reflect.ValueOf(&r.cfg.Autonomous.projectSlots).Elem(), key)
		return true
	}
	parent := strings.TrimSuffix(strings.TrimSuffix(key, e.name), ".")
	for block, names := range ignoredKeys {
		if matches, _ := path.Match(block, parent); matches && slices.Contains(strings.Fields(names), e.name) {
			r.ignored = append(r.ignored, key)
			return true
		}
	}
	return false
}

type renamedEntry struct {
	entry
	key string
}

// finishLegacy follows the reading of all other keys.
func (r *reader) finishLegacy() {
	for _, old := range r.renamed {
		if own := renamedKeys[old.key]; r.lines[own] == 0 {
			r.readAs(old.entry, own)
		} else {
			r.ignored = append(r.ignored, old.key)
		}
	}
	if len(r.ignored) > 0 {
		r.warn("", "these keys of the TypeScript OpenSwarm have no effect here: "+strings.Join(r.ignored, ", "))
	}
}

// renameAdapter replaces one of the chatGPTAdapters.
func (r *reader) renameAdapter(key string, name reflect.Value) {
	if slices.Contains(chatGPTAdapters, name.String()) {
		r.warn(key, fmt.Sprintf("%s is taken as %s, which needs that program and `codex login`", name, AdapterCodex))
		name.SetString(AdapterCodex)
	}
}

// splitAtCommas takes "a, b" as two ids.
func splitAtCommas(ids ...string) OneOrMany {
	return strings.Fields(strings.ReplaceAll(strings.Join(ids, " "), ",", " "))
}

// readLegacyAgents allows the repository of each agent that is at work.
func (r *reader) readLegacyAgents(e entry) {
	var agents []legacyAgent
	r.read(e.value, reflect.ValueOf(&agents).Elem(), e.name)
	for _, agent := range agents {
		if agent.ProjectPath == "" || agent.Paused || (agent.Enabled != nil && !*agent.Enabled) {
			continue
		}
		if _, err := resolve(agent.ProjectPath, r.dir); err != nil {
			r.failAt(e.line, "agents[].projectPath", "%v", err)
		}
		r.cfg.Autonomous.AllowedProjects = append(r.cfg.Autonomous.AllowedProjects, agent.ProjectPath)
	}
}
