package config

import (
	"fmt"
	"path"
	"reflect"
	"slices"
	"strings"

	"github.com/openswarm/openswarm/internal/userfile"
)

// foreignAdapters are the adapters of the TypeScript OpenSwarm that no runtime stands in for,
// since a stand-in would send code to another provider.
var foreignAdapters = []string{"local", "lmstudio", "openrouter", "atlascloud", "ollama-cloud", "cc-router", "cursor"}

const foreignAdapterProblem = "the adapter %s is only in the TypeScript OpenSwarm, " +
	"so a role that has it cannot work; " +
	"use codex, copilot or openclaw with that provider in its own settings, or another adapter"

// renamedKeys are keys of the TypeScript OpenSwarm for features that we have.
// Each is ignored if our own key is written too.
var renamedKeys = map[string]string{
	"autonomous.dailyTaskCap":       "autonomous.rateLimit.maxTasksPerProject",
	"autonomous.budget.perIssueUsd": "autonomous.budget.perTaskUsd",
	"autonomous.draftModel":         "autonomous.defaultRoles.draft.model",
	"autonomous.workerTimeoutMs":    "autonomous.defaultRoles.worker.timeoutMs",
	"autonomous.reviewerTimeoutMs":  "autonomous.defaultRoles.reviewer.timeoutMs",

	"autonomous.decomposition.plannerTimeoutMs": "autonomous.defaultRoles.planner.timeoutMs",
}

// ignoredKeys match the other keys of the TypeScript OpenSwarm, by their block.
// Each service lists its own ignored keys.
var ignoredKeys = map[string]string{
	"": `language defaultHeartbeatInterval timeWindow pairMode ciWorker monitors dailyReporter
		telemetry mcp reviewAdapter humanSurfaceReadOnly`,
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
func (r *reader) readLegacy(e userfile.Entry, key string) bool {
	if _, ok := renamedKeys[key]; ok {
		r.renamed = append(r.renamed, renamedEntry{e, key})
		return true
	}
	switch key {
	case "agents":
		r.readLegacyAgents(e)
		return true
	case "autonomous.budget.perProjectDailyUsd":
		r.read(e.Value, reflect.ValueOf(&r.cfg.Autonomous.projectDailyUSD).Elem(), key)
		return true
	case "autonomous.maxConcurrentPerProject":
		r.read(e.Value, reflect.ValueOf(&r.cfg.Autonomous.projectSlots).Elem(), key)
		return true
	}
	parent := strings.TrimSuffix(strings.TrimSuffix(key, e.Key), ".")
	if !r.isIgnored(parent, e.Key) {
		return false
	}
	r.ignored = append(r.ignored, key)
	return true
}

func (r *reader) isIgnored(parent, name string) bool {
	for block, names := range ignoredKeys {
		if matches, _ := path.Match(block, parent); matches && slices.Contains(strings.Fields(names), name) {
			return true
		}
	}
	return slices.ContainsFunc(r.cfg.Services, func(service Service) bool {
		return service.block() == parent && slices.Contains(service.IgnoredKeys, name)
	})
}

type renamedEntry struct {
	userfile.Entry
	key string
}

// finishLegacy applies the renamed keys, and warns of the ignored keys. Call it after all other keys have been read.
func (r *reader) finishLegacy() {
	for _, old := range r.renamed {
		if own := renamedKeys[old.key]; r.lines[own] == 0 {
			r.readAs(old.Entry, own)
		} else {
			r.ignored = append(r.ignored, old.key)
		}
	}
	if len(r.ignored) > 0 {
		r.warn("", "these keys of the TypeScript OpenSwarm have no effect here: "+strings.Join(r.ignored, ", "))
	}
}

// renameAdapter replaces the name of a TypeScript adapter with the name of the runtime that stands in for it.
func (r *reader) renameAdapter(key string, name reflect.Value) {
	for _, runtime := range r.cfg.Runtimes {
		if slices.Contains(runtime.LegacyNames, name.String()) {
			r.warn(key, fmt.Sprintf("%s is taken as %s, which needs that program and `%[2]s login`", name, runtime.Name))
			name.SetString(runtime.Name)
		}
	}
}

// readLegacyAgents allows the repository of each agent that is at work.
func (r *reader) readLegacyAgents(e userfile.Entry) {
	var agents []legacyAgent
	r.read(e.Value, reflect.ValueOf(&agents).Elem(), e.Key)
	for _, agent := range agents {
		if agent.ProjectPath == "" || agent.Paused || (agent.Enabled != nil && !*agent.Enabled) {
			continue
		}
		if _, err := resolve(agent.ProjectPath, r.dir); err != nil {
			r.failAt(e.Line, "agents[].projectPath", "%v", err)
		}
		r.cfg.Autonomous.AllowedProjects = append(r.cfg.Autonomous.AllowedProjects, agent.ProjectPath)
	}
}
