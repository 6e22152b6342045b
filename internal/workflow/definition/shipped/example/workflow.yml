description: One agent makes the change, and another checks it.

agents:
  - id: builder
    role: coding # the only role whose changes are kept
    workspace:
      files: {AGENTS.md: agents/builder/AGENTS.md}
  - id: checker
    role: verification
    workspace:
      files: {AGENTS.md: agents/checker/AGENTS.md}

steps:
  - id: build
    agent: builder
    input: |
      {{task}}

      Reply with:
      STATUS: done
      CHANGES: what you changed
    expects: "STATUS: done"

  - id: whitespace
    run: git diff --check "$WORKFLOW_BASE_BRANCH"
    on_fail: {retry_step: build}

  - id: check
    agent: checker
    input: |
      The task was:
      {{task}}

      The builder says: {{changes}}

      If the work is complete, reply with:
      STATUS: done

      If not, reply with:
      STATUS: retry
      ISSUES: what is wrong
    expects: "STATUS: done"
    on_fail: {retry_step: build, max_retries: 2, escalate_to: human}
