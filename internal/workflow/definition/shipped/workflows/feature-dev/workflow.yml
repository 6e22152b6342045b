id: feature-dev
name: Feature development
description: Plans a feature as stories, builds and verifies each, then tests and reviews the whole.

agents:
  - id: planner
    role: analysis
    workspace:
      files: {AGENTS.md: agents/planner/AGENTS.md}
  - id: setup
    role: verification
    workspace:
      files:
        AGENTS.md: ../../agents/shared/setup/AGENTS.md
        SOUL.md: ../../agents/shared/setup/SOUL.md
        IDENTITY.md: ../../agents/shared/setup/IDENTITY.md
  - id: developer
    role: coding
    workspace:
      files: {AGENTS.md: agents/developer/AGENTS.md}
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
  - id: reviewer
    role: analysis
    workspace:
      files: {AGENTS.md: agents/reviewer/AGENTS.md}

steps:
  - id: plan
    agent: planner
    input: |
      Split this task into stories.

      {{task}}

      Reply with these lines. The stories come last, as a bare JSON array with nothing after it.
      STATUS: done
      BRANCH: a short name, such as feature/dark-mode
      STORIES_JSON: [{"id": "S1", "title": "…", "description": "…", "acceptanceCriteria": ["…"]}]
    expects: "STATUS: done"
    on_fail: {escalate_to: human}

  - id: setup
    agent: setup
    input: |
      Create the branch {{branch}}, and find out how this project is built and tested.
    expects: "STATUS: done"
    on_fail: {escalate_to: human}

  - id: implement
    agent: developer
    type: loop
    loop: {over: stories, completion: all_done, verify_each: true, verify_step: verify}
    input: |
      Do this story, and only this one.

      {{current_story}}

      It is part of this task:
      {{task}}

      Stories that are done:
      {{completed_stories}}

      Build with {{build_cmd}}, and test with {{test_cmd}}. Before this work began: {{baseline}}

      The progress file so far:
      {{progress}}

      Reply with:
      STATUS: done
      CHANGES: what you changed
      TESTS: the tests that you wrote
    expects: "STATUS: done"
    on_fail: {escalate_to: human}

  - id: verify
    agent: verifier
    input: |
      Verify this story. Its work is the last commit.

      {{current_story}}

      The developer says of the change: {{changes}}
      And of the tests: {{tests}}

      Test with {{test_cmd}}. Before this work began: {{baseline}}
    expects: "STATUS: done"
    on_fail: {retry_step: implement, max_retries: 2, escalate_to: human}

  - id: test
    agent: tester
    input: |
      Test the whole of this feature.

      {{task}}

      It was built as these stories:
      {{completed_stories}}

      Build with {{build_cmd}}, and test with {{test_cmd}}. Before this work began: {{baseline}}

      If it works, reply with:
      STATUS: done
      RESULTS: what you tried, and what you saw

      If not, reply with:
      STATUS: retry
      FAILURES: each failure, and how to repeat it
    expects: "STATUS: done"
    on_fail: {retry_step: implement, max_retries: 2, escalate_to: human}

  - id: pr
    agent: pr
    input: |
      Open the pull request for this task.

      {{task}}

      It was built as these stories:
      {{completed_stories}}

      The tester found: {{results}}
    expects: "STATUS: done"
    on_fail: {escalate_to: human}

  - id: review
    agent: reviewer
    input: |
      Review the pull request, which `gh pr view` and `gh pr diff` show. Record your review with `gh pr review`.

      It is for this task:
      {{task}}

      If you would merge it, reply with:
      STATUS: done
      DECISION: approved

      If not, reply with:
      STATUS: retry
      DECISION: changes_requested
      FEEDBACK: each change that you ask for
    expects: "STATUS: done"
    on_fail: {retry_step: implement, max_retries: 3, escalate_to: human}
