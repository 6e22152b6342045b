id: security-audit
name: Security audit
description: Finds weaknesses in the code, ranks them, and fixes each with a test.

agents:
  - id: scanner
    role: scanning
    workspace:
      files: {AGENTS.md: agents/scanner/AGENTS.md}
  - id: prioritizer
    role: analysis
    workspace:
      files: {AGENTS.md: agents/prioritizer/AGENTS.md}
  - id: setup
    role: verification
    workspace:
      files:
        AGENTS.md: ../../agents/shared/setup/AGENTS.md
        SOUL.md: ../../agents/shared/setup/SOUL.md
        IDENTITY.md: ../../agents/shared/setup/IDENTITY.md
  - id: fixer
    role: coding
    workspace:
      files: {AGENTS.md: agents/fixer/AGENTS.md}
  - id: verifier
    role: verification
    workspace:
      files:
        AGENTS.md: ../../agents/shared/verifier/AGENTS.md
        SOUL.md: ../../agents/shared/verifier/SOUL.md
        IDENTITY.md: ../../agents/shared/verifier/IDENTITY.md
  - id: tester
    role: testing
    workspace:
      files: {AGENTS.md: agents/tester/AGENTS.md}
  - id: pr
    role: pr
    workspace:
      files:
        AGENTS.md: ../../agents/shared/pr/AGENTS.md
        SOUL.md: ../../agents/shared/pr/SOUL.md
        IDENTITY.md: ../../agents/shared/pr/IDENTITY.md

steps:
  - id: scan
    agent: scanner
    input: |
      Audit this repository.

      {{task}}

      Reply with:
      STATUS: done
      BRANCH: a short name, such as security/audit
      VULNERABILITY_COUNT: the number of findings
      FINDINGS: each with its file, line, kind and severity
    expects: "STATUS: done"
    on_fail: {escalate_to: human}

  - id: prioritize
    agent: prioritizer
    input: |
      Plan the fixes for these findings.

      {{findings}}

      The audit was asked for like this:
      {{task}}

      Reply with these lines. The stories come last, as a bare JSON array with nothing after it.
      It is empty if there is nothing to fix.
      STATUS: done
      FIX_PLAN: the fixes in their order
      CRITICAL_COUNT: a number
      HIGH_COUNT: a number
      DEFERRED: what is left to a person and why, or none
      STORIES_JSON: [{"id": "F1", "title": "…", "description": "…", "acceptanceCriteria": ["…"]}]
    expects: "STATUS: done"
    on_fail: {escalate_to: human}

  - id: setup
    agent: setup
    input: |
      Create the branch {{branch}}, and find out how this project is built and tested.
    expects: "STATUS: done"
    on_fail: {escalate_to: human}

  - id: fix
    agent: fixer
    type: loop
    loop: {over: stories, completion: all_done, verify_each: true, verify_step: verify}
    input: |
      Make this fix, and only this one.

      {{current_story}}

      Build with {{build_cmd}}, and test with {{test_cmd}}. Before this work began: {{baseline}}

      The progress file so far:
      {{progress}}

      Reply with:
      STATUS: done
      CHANGES: what you changed
      REGRESSION_TEST: the test that fails without it
    expects: "STATUS: done"
    on_fail: {escalate_to: human}

  - id: verify
    agent: verifier
    input: |
      Verify this fix. Its work is the last commit. Look for another way to the same weakness:
      another encoding, another caller, another order of requests.

      {{current_story}}

      The fixer says of the change: {{changes}}
      And of the test: {{regression_test}}

      Test with {{test_cmd}}. Before this work began: {{baseline}}
    expects: "STATUS: done"
    on_fail: {retry_step: fix, max_retries: 3, escalate_to: human}

  - id: test
    agent: tester
    input: |
      Test the project after these fixes:
      {{fix_plan}}

      Build with {{build_cmd}}, and test with {{test_cmd}}. Before this work began: {{baseline}}

      If all is well, reply with:
      STATUS: done
      RESULTS: what you ran, and what you saw
      AUDIT_AFTER: what an audit of dependencies says now, or none

      If not, reply with:
      STATUS: retry
      FAILURES: each failure, and how to repeat it
    expects: "STATUS: done"
    on_fail: {retry_step: fix, max_retries: 2, escalate_to: human}

  - id: pr
    agent: pr
    input: |
      Open the pull request for this audit. Others may read it, so describe each fix, but give no recipe
      for an attack, and only the number of the findings that are still open.
      If no file has changed, open none, and give the findings in your reply instead.

      Found: {{vulnerability_count}}, of which {{critical_count}} critical and {{high_count}} high.
      The plan: {{fix_plan}}
      Still open: {{deferred}}
      The tester found: {{results}}
      Dependencies now: {{audit_after}}
    expects: "STATUS: done"
    on_fail: {escalate_to: human}
