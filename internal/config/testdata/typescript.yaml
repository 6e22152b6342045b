# Every key of the TypeScript OpenSwarm, from its versions 0.4 to 0.24.
adapter: codex-responses
reviewAdapter: openrouter
language: ko
defaultHeartbeatInterval: 900000
humanSurfaceReadOnly: {enabled: false, sandboxExecutor: {enabled: false}}
agents:
  - {name: api, projectPath: dev/api, heartbeatInterval: 900000, linearLabel: api, enabled: true, paused: false}
discord:
  token: ${DISCORD_TOKEN}
  channelId: 123456789012345678
  webhookUrl: ${DISCORD_WEBHOOK_URL:-}
linear:
  apiKey: ${LINEAR_API_KEY}
  teamId: ENG,OPS
github: {repos: [acme/api], checkInterval: 60000}
notifications: {channel: discord, slackWebhookUrl: "", telegramBotToken: "", telegramChatId: "", webhookUrl: ""}
timeWindow:
  enabled: true
  allowedWindows: [{start: "19:00", end: "07:00"}]
  blockedWindows: []
  restrictedDays: [1, 2, 3, 4, 5]
  timezone: Asia/Seoul
pairMode: {enabled: true, maxAttempts: 2, workerTimeoutMs: 1000, reviewerTimeoutMs: 1000, webhookUrl: "", autoLinearUpdate: true}
autonomous:
  enabled: true
  pairMode: true
  schedule: "*/30 * * * *"
  maxAttempts: 10
  allowedProjects: [dev]
  includeBacklog: true
  maxConcurrentTasks: 256
  maxConcurrentPerProject: 8
  worktreeMode: true
  allowSameProjectConcurrent: true
  workerTimeoutMs: 60000
  reviewerTimeoutMs: 120000
  maxReflections: 2
  interTaskCooldownMs: 0
  dailyTaskCap: 6
  automationLedgerMode: primary
  automationDbPath: ledger.db
  automationLeaseMs: 600000
  shutdownGraceMs: 30000
  stalledInProgressHours: 6
  infraFailureCircuit: 6
  unknownScopeAdmission: admit
  workerSandbox: on
  draftModel: small
  budget: {perProjectDailyUsd: 20, perIssueUsd: 5}
  factoryDigest: {schedule: "0 9 * * *"}
  retrospectiveProjectId: retro
  coordinationBoardIssueId: ENG-1
  adapterRouting: {primary: codex-responses, fallbacks: [cursor]}
  mcpPolicies: {worker: {servers: [docs]}}
  periodicReviews: [{profile: security, schedule: "0 2 * * *"}]
  orchestrator: {enabled: false}
  loopAdvisor: {mode: off}
  models: {worker: small, reviewer: large}
  defaultRoles:
    worker:
      enabled: true
      model: medium
      escalateModel: large
      escalateAfterIteration: 2
      maxTurns: 0
      timeoutMs: 1800000
      effort: medium
      tools: {allow: [bash], deny: []}
      fanout: {enabled: false, mode: report, candidates: [{id: second, adapter: local}]}
    reviewer: {enabled: true, adapter: lmstudio, model: mine}
    tester: {enabled: false, model: small, timeoutMs: 0}
    documenter: {enabled: false, adapter: local, model: mine}
    advisor: {enabled: false}
    auditor: {enabled: false}
    skill-documenter: {enabled: false}
  projectAgents: [{projectPath: dev/api, linearProjectId: api, roles: {worker: {model: large}}}]
  jobProfiles: [{name: quick, maxMinutes: 10, effort: low, roles: {worker: small}}]
  decomposition:
    enabled: true
    thresholdMinutes: 45
    plannerModel: large
    plannerTimeoutMs: 600000
    maxDepth: 2
    maxChildrenPerTask: 5
    dailyLimit: 20
    autoBacklog: true
    decomposeAfterFailures: 3
  backlogGrooming: {enabled: false}
  verify: {enabled: true, blockOnNewFailures: true, maxCommands: 4}
  securityAudit: {enabled: false}
  guards: {qualityGate: true, bsDetector: true}
prProcessor:
  enabled: true
  schedule: "*/15 * * * *"
  cooldownHours: 6
  maxIterations: 3
  maxRetries: 3
  ciTimeoutMs: 600000
  ciPollIntervalMs: 30000
  repoMappings: {acme/api: dev/api}
  conflictResolver: {enabled: true, ownershipMode: auto}
ciWorker: {enabled: false}
monitors: [{id: job, name: A job, checkCommand: [cat, job.log], completionCheck: {type: exit-code}}]
dailyReporter: {enabled: false, schedule: "0 18 * * *"}
telemetry: {enabled: false}
mcp: {servers: {docs: {url: "https://docs.example.com/mcp", transport: http}}}
