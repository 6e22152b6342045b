# yaml-language-server: $schema=config.schema.json
# OpenSwarm's config. Copy it to ~/.openswarm/config.yaml, and check it with
# `openswarm validate`. Every key is optional; those that are not commented out
# show their defaults. docs/configuration.md describes them all.
#
# ${NAME} is a variable from the environment, or from a .env beside the config.

# adapter: claude                 # or codex, gemini, copilot, openclaw; else the first found on PATH
# adapters:
#   claude: {billing: subscription}     # or api: only then does the API key pay
#   command: {argv: [my-agent, --quiet], env: []}

# MCP servers, for the roles that list them.
# mcpServers:
#   docs: {url: "https://docs.example.com/mcp"}

sandbox:
  mode: auto                      # off: run agents as you
  # network: open                 # by default, only the model and package registries are
  # allow: [github.com, "*.example.com", "localhost:5432"]
  # web: [testing]                # roles that get the public web
  testNetwork: true
  # read: [~/datasets]
  # write: []
  # limits: {memoryMb: 8192, processes: 4096, diskMb: 51200}   # for each task

# Without Linear, tasks come from `openswarm task add`.
# linear:
#   apiKey: ${LINEAR_API_KEY}
#   teamId: ENG
#   label: swarm                  # take only issues with this label
#   app: {clientId: "0123456789abcdef", clientSecret: "${LINEAR_CLIENT_SECRET}"}   # see docs/linear-app.md
#   allowedUsers: [ada@example.com]   # addresses, user ids or "*"; not names, which people can change

# Without Discord, approvals and reports are on the command line.
# discord:
#   token: ${DISCORD_TOKEN}
#   channelId: "123456789012345678"
#   allowedUsers: ["123456789012345678"]

# Without GitHub, each result is a branch in the project's checkout.
# github:
#   token: ${GITHUB_TOKEN}
#   repos: [acme/api]             # report on CI on their default branches

# Gitea or Forgejo, for issues and pull requests.
# gitea:
#   url: https://gitea.example.com
#   token: ${GITEA_TOKEN}
#   repos: [acme/api]             # take their issues, and report on their CI
#   label: swarm                  # which someone with write access must add

# Our pull requests are always watched. This has them repaired too.
prProcessor:
  enabled: false
  schedule: "*/15 * * * *"
  scope: own                      # ours, and those labelled swarm:fix; or all
  maxIterations: 3
  cooldownHours: 6
  rerunFailed: true
  checksTimeout: 2h
  # reviewBots: ["coderabbitai[bot]"]

# Signed endpoints, for a quicker reaction than polling gives.
# webhooks:
#   listen: 127.0.0.1:3848
#   githubSecret: ${GITHUB_WEBHOOK_SECRET}

# The dashboard, which `openswarm dash` opens.
# web:
#   listen: 127.0.0.1:3847
#   token: ${OPENSWARM_WEB_TOKEN}   # else one is generated

# Further places for reports.
# notifications:
#   slackWebhookUrl: ${SLACK_WEBHOOK_URL}

# Squads, which `openswarm mcp` and `openswarm squad` dispatch to.
# operations:
#   adapter: copilot
#   notify: desktop                 # or openclaw, or discord
# squads:
#   code-review: {read: [~/dev/api], env: ["GH_TOKEN=${REVIEW_TOKEN}"]}

autonomous:
  # allowedProjects: [~/dev/my-project]     # repositories, or folders of them
  enabled: true
  schedule: "*/15 * * * *"
  autoApprove: false
  pairMode: true                  # false: no Reviewer
  maxAttempts: 3                  # runs per task, with backoff between them
  maxIterations: 5                # iterations per run
  maxConcurrentTasks: 4
  rateLimit: {window: 5h, maxTasks: 10, maxTasksPerProject: 6}
  backoff: {initial: 10m, max: 2h}
  turbo: {heartbeat: 5m, dailyCap: 20, duration: 4h}
  budget: {perTaskUsd: 10, perTaskTokens: 20000000, dailyUsd: 50}
  # timeWindow: {start: "22:00", end: "06:00", days: [mon-fri], timezone: Europe/Berlin}
  digest: {enabled: false, schedule: "0 8 * * *"}
  decomposition: {enabled: false, thresholdMinutes: 30}     # split larger tasks into subtasks
  defaultRoles:
    draft: {enabled: true}
    # worker: {model: sonnet, escalateModel: opus, escalateAfterIteration: 3}
    reviewer: {enabled: true}     # may have its own adapter, fallback and mcpServers
    tester: {enabled: true}
    documenter: {enabled: false}

# Days after a task's end. Unpublished work is never removed.
retention: {worktreeDays: 7, logDays: 30, eventDays: 90}
node: {minFreeDiskMb: 1024}       # with less, new runs wait
# log: {format: json}

# The long form of allowedProjects.
# projects:
#   - name: api
#     path: ~/dev/api
#     linearProject: API
#     baseBranch: main
#     setup: npm ci               # this and the next seven may also stand in its .openswarm.yaml
#     test: npm test
#     format: npx prettier --write .
#     checks: [{name: lint, run: npm run lint}]
#     services: [{name: db, run: ./scripts/postgres.sh, ready: pg_isready -h 127.0.0.1}]
#     instructions: Never add a dependency.
#     redBase: hold               # or publish, if only tests fail that fail on the base too
#     pullRequest: {branch: "swarm/{id}-{slug}", labels: [bot], reviewers: [alice, acme/web], signOff: true}
#     workflow: bug-fix           # in place of the pair pipeline
#     proof: report               # of a bug fix; or required, or off
#     lessons: false              # learn nothing from the review of its pull requests
#     copy: [.env.test]           # ignored files that the tests need
