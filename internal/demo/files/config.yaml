adapter: command
adapters:
  command:
    argv: [sh, "${DEMO_DIR}/agent.sh", "${DEMO_PAUSE}"]
web: {listen: "127.0.0.1:0"}
autonomous:
  maxConcurrentTasks: 3
  rateLimit: {maxTasks: 20, maxTasksPerProject: 20}
  defaultRoles:
    draft: {model: scripted}
    worker: {model: scripted}
    reviewer: {model: scripted}
projects:
  - {path: median, test: sh test.sh}
