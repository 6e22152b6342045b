adapter: command
adapters:
  command:
    argv: [sh, "${DEMO_DIR}/agent.sh", "${DEMO_PAUSE:-0}"]
autonomous:
  defaultRoles:
    draft: {model: scripted}
    worker: {model: scripted}
    reviewer: {model: scripted}
projects:
  - {path: median, test: sh test.sh}
