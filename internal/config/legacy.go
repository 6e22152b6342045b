package config

import (
	"path"
	"reflect"
	"slices"
	"strings"
)

// renamedKeys are keys of the TypeScript OpenSwarm for features that we have.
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
	if renamed, ok := renamedKeys[key]; ok {
		r.readAs(e, renamed)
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
