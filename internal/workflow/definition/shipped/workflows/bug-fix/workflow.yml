id: bug-fix
name: Bug fix
description: Reproduces a bug, finds its cause, and fixes it with a regression test.

agents:
  - id: triager
    role: analysis
    workspace:
      files: {AGENTS.md: agents/triager/AGENTS.md}
  - id: investigator
    role: analysis
    workspace:
      files: {AGENTS.md: agents/investigator/AGENTS.md}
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
  - id: pr
    role: pr
    workspace:
      files:
        AGENTS.md: ../../agents/shared/pr/AGENTS.md
        SOUL.md: ../../agents/shared/pr/SOUL.md
        IDENTITY.md: ../../agents/shared/pr/IDENTITY.md

steps:
  - id: triage
    agent: triager
    input: |
      Reproduce and grade this bug.

      {{task}}

      Reply with:
      STATUS: done
      BRANCH: a short name, such as fix/empty-cart
      SEVERITY: critical, high, medium or low
      AFFECTED_AREA: the files that it passes through
      REPRODUCTION: how to make it happen
      PROBLEM_STATEMENT: what happens, and what should
    expects: "STATUS: done"
    on_fail: {escalate_to: human}

  - id: investigate
    agent: investigator
    input: |
      Find the cause of this bug.

      {{task}}

      The problem: {{problem_statement}}
      To make it happen: {{reproduction}}
      It passes through: {{affected_area}}

      Reply with:
      STATUS: done
      ROOT_CAUSE: the file, the line, and what is wrong there
      FIX_APPROACH: the change that you propose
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
    input: |
      Fix this bug.

      {{task}}

      To make it happen: {{reproduction}}
      Its cause: {{root_cause}}
      The proposed change: {{fix_approach}}

      Build with {{build_cmd}}, and test with {{test_cmd}}. Before this work began: {{baseline}}

      Reply with:
      STATUS: done
      CHANGES: what you changed
      REGRESSION_TEST: the test that fails without it
    expects: "STATUS: done"
    on_fail: {escalate_to: human}

  - id: verify
    agent: verifier
    input: |
      Verify the fix for this bug. It must remove the cause, and have a test that fails without it.

      {{task}}

      To make it happen: {{reproduction}}
      Its cause: {{root_cause}}
      The fixer says of the change: {{changes}}
      And of the test: {{regression_test}}

      Test with {{test_cmd}}. Before this work began: {{baseline}}
    expects: "STATUS: done"
    on_fail: {retry_step: fix, max_retries: 3, escalate_to: human}

  - id: pr
    agent: pr
    input: |
      Open the pull request for this fix. Give the problem, its cause, the change and its test.

      The problem ({{severity}}): {{problem_statement}}
      Its cause: {{root_cause}}
      The change: {{changes}}
      The test: {{regression_test}}
      The verifier checked: {{verified}}
    expects: "STATUS: done"
    on_fail: {escalate_to: human}
