openapi: 3.1.0
info:
  title: OpenSwarm
  version: "1"
  description: >-
    All that a person can ask or order. Later releases add routes, fields, reason codes and kinds of event, so skip
    unknown ones. Any text may quote issues, agents and logs: escape it wherever you show it.
servers:
  - url: /api/v1
security:
  - token: []
paths:
  /tasks:
    get:
      operationId: listTasks
      summary: List tasks, newest first. A Link header with rel="next" leads to the next page.
      parameters:
        - {name: q, in: query, schema: {type: string}, description: "Words that must all be in a task's id, project or title."}
        - {name: status, in: query, schema: {$ref: "#/components/schemas/Status"}}
        - {name: project, in: query, schema: {type: string}, description: "A project's name."}
        - {name: before, in: query, schema: {type: string}, description: "The last task of the previous page."}
        - {name: limit, in: query, schema: {type: integer}, description: "Up to 500. Without it, or with 0, it is 50."}
      responses:
        "200": {description: OK, content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Task"}}}}}
        default: {$ref: "#/components/responses/Error"}
    post:
      operationId: addTask
      summary: Add a task to the backlog. It needs approval unless autoApprove is on.
      parameters:
        - {$ref: "#/components/parameters/once"}
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/NewTask"}}}}
      responses:
        "201": {description: Created, content: {application/json: {schema: {$ref: "#/components/schemas/Task"}}}}
        default: {$ref: "#/components/responses/Error"}
  /tasks/{id}:
    parameters: [{$ref: "#/components/parameters/id"}]
    get:
      operationId: getTask
      summary: A task with its text, usage and events.
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/TaskDetail"}}}}
        default: {$ref: "#/components/responses/Error"}
  /tasks/{id}/why:
    parameters: [{$ref: "#/components/parameters/id"}]
    get:
      operationId: explainTask
      summary: Why a task is where it is, or why an issue was passed over.
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/Explanation"}}}}
        default: {$ref: "#/components/responses/Error"}
  /tasks/{id}/events:
    parameters: [{$ref: "#/components/parameters/id"}]
    get:
      operationId: listTaskEvents
      summary: A task's events, oldest first.
      parameters:
        - {name: after, in: query, schema: {type: integer}, description: "Only those with a higher id."}
      responses:
        "200": {description: OK, content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Event"}}}}}
        default: {$ref: "#/components/responses/Error"}
  /tasks/{id}/logs:
    parameters: [{$ref: "#/components/parameters/id"}]
    get:
      operationId: getLog
      summary: Up to 128 KiB of a task's log.
      parameters:
        - {name: offset, in: query, schema: {type: integer}, description: "Where to begin, in bytes. Without it, the piece is the last."}
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/LogPart"}}}}
        default: {$ref: "#/components/responses/Error"}
  /tasks/{id}/diff:
    parameters: [{$ref: "#/components/parameters/id"}]
    get:
      operationId: getDiff
      summary: A task's change as of its last stage.
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/Diff"}}}}
        default: {$ref: "#/components/responses/Error"}
  /tasks/{id}/approve:
    parameters: [{$ref: "#/components/parameters/id"}]
    post:
      operationId: approveTask
      summary: Let a task start.
      parameters:
        - {$ref: "#/components/parameters/once"}
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/Task"}}}}
        default: {$ref: "#/components/responses/Error"}
  /tasks/{id}/reject:
    parameters: [{$ref: "#/components/parameters/id"}]
    post:
      operationId: rejectTask
      summary: Give up a task that awaits approval.
      parameters:
        - {$ref: "#/components/parameters/once"}
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/Task"}}}}
        default: {$ref: "#/components/responses/Error"}
  /tasks/{id}/cancel:
    parameters: [{$ref: "#/components/parameters/id"}]
    post:
      operationId: cancelTask
      summary: Give up a task, and stop its agents.
      parameters:
        - {$ref: "#/components/parameters/once"}
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/Task"}}}}
        default: {$ref: "#/components/responses/Error"}
  /tasks/{id}/retry:
    parameters: [{$ref: "#/components/parameters/id"}]
    post:
      operationId: retryTask
      summary: Start a task that was given up again.
      parameters:
        - {$ref: "#/components/parameters/once"}
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/Task"}}}}
        default: {$ref: "#/components/responses/Error"}
  /tasks/{id}/resume:
    parameters: [{$ref: "#/components/parameters/id"}]
    post:
      operationId: resumeTask
      summary: Let a task that needs input go on.
      parameters:
        - {$ref: "#/components/parameters/once"}
      requestBody:
        content:
          application/json:
            schema:
              type: object
              properties:
                answer: {type: string}
                question: {type: integer, description: "The task's question, as it was read. If it has another by now, the answer is refused."}
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/Task"}}}}
        default: {$ref: "#/components/responses/Error"}
  /tasks/{id}/steer:
    parameters: [{$ref: "#/components/parameters/id"}]
    post:
      operationId: steerTask
      summary: Tell the Worker something.
      parameters:
        - {$ref: "#/components/parameters/once"}
      requestBody: {content: {application/json: {schema: {type: object, required: [text], properties: {text: {type: string}}}}}}
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/Task"}}}}
        default: {$ref: "#/components/responses/Error"}
  /tasks/{id}/followup:
    parameters: [{$ref: "#/components/parameters/id"}]
    post:
      operationId: followUpTask
      summary: Go on from a task that has succeeded. The answer is the new task.
      parameters:
        - {$ref: "#/components/parameters/once"}
      requestBody: {content: {application/json: {schema: {type: object, required: [text], properties: {text: {type: string}}}}}}
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/Task"}}}}
        default: {$ref: "#/components/responses/Error"}
  /tasks/{id}/checkout:
    parameters: [{$ref: "#/components/parameters/id"}]
    post:
      operationId: checkoutTask
      summary: Stop a task's agents, and put its work on a branch of the project's checkout. takenOverAs in the task's detail names it.
      parameters:
        - {$ref: "#/components/parameters/once"}
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/Task"}}}}
        default: {$ref: "#/components/responses/Error"}
  /tasks/{id}/submit:
    parameters: [{$ref: "#/components/parameters/id"}]
    post:
      operationId: submitTask
      summary: Take the commits on that branch through the gates, and publish them.
      parameters:
        - {$ref: "#/components/parameters/once"}
      requestBody: {content: {application/json: {schema: {type: object, properties: {text: {type: string, description: "What the pull request says of the change."}}}}}}
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/Task"}}}}
        default: {$ref: "#/components/responses/Error"}
  /approve-all:
    post:
      operationId: approveAll
      summary: Let every task that awaits approval start.
      responses:
        "200": {description: OK, content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Task"}}}}}
        default: {$ref: "#/components/responses/Error"}
  /events:
    get:
      operationId: streamEvents
      summary: Server-sent events, each an Event as JSON, once and in order. Last-Event-ID takes a stream up again. One named "alive" is sent when there is nothing else.
      parameters:
        - {name: after, in: query, schema: {type: integer}, description: "Begin after this id, and not at the present."}
      responses:
        "200": {description: OK, content: {text/event-stream: {}}}
        default: {$ref: "#/components/responses/Error"}
  /status:
    get:
      operationId: getStatus
      summary: OpenSwarm at a glance.
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/Overall"}}}}
        default: {$ref: "#/components/responses/Error"}
  /auto/start:
    post:
      operationId: startAuto
      summary: Start autonomous mode.
      requestBody: {content: {application/json: {schema: {type: object, properties: {schedule: {type: string, description: "The heartbeat."}, pair: {type: boolean, description: "Turn the Reviewer on."}}}}}}
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/Overall"}}}}
        default: {$ref: "#/components/responses/Error"}
  /auto/stop:
    post:
      operationId: stopAuto
      summary: Stop autonomous mode. What is running goes on.
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/Overall"}}}}
        default: {$ref: "#/components/responses/Error"}
  /auto/run:
    post:
      operationId: requestHeartbeat
      summary: Ask for a heartbeat now.
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/Overall"}}}}
        default: {$ref: "#/components/responses/Error"}
  /auto/pause:
    post:
      operationId: pauseAuto
      summary: Start nothing new.
      requestBody: {content: {application/json: {schema: {type: object, properties: {project: {type: string, description: "A name. Without it, all are meant."}}}}}}
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/Overall"}}}}
        default: {$ref: "#/components/responses/Error"}
  /auto/resume:
    post:
      operationId: resumeAuto
      summary: End a pause.
      requestBody: {content: {application/json: {schema: {type: object, properties: {project: {type: string, description: "A name. Without it, all are meant."}}}}}}
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/Overall"}}}}
        default: {$ref: "#/components/responses/Error"}
  /auto/approve/on:
    post:
      operationId: startAutoApproval
      summary: Start tasks without approval, also those that await it.
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/Overall"}}}}
        default: {$ref: "#/components/responses/Error"}
  /auto/approve/off:
    post:
      operationId: stopAutoApproval
      summary: Have new tasks await approval.
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/Overall"}}}}
        default: {$ref: "#/components/responses/Error"}
  /turbo/on:
    post:
      operationId: startTurbo
      summary: Turn turbo on.
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/Overall"}}}}
        default: {$ref: "#/components/responses/Error"}
  /turbo/off:
    post:
      operationId: stopTurbo
      summary: Turn turbo off.
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/Overall"}}}}
        default: {$ref: "#/components/responses/Error"}
  /reload:
    post:
      operationId: reloadConfig
      summary: Have this machine's daemon read its config now.
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/Reloaded"}}}}
        default: {$ref: "#/components/responses/Error"}
  /restart:
    post:
      operationId: restartDaemon
      summary: Have this machine's daemon start afresh, unless its config does not load.
      responses:
        "202": {description: Accepted, content: {application/json: {schema: {$ref: "#/components/schemas/Reloaded"}}}}
        default: {$ref: "#/components/responses/Error"}
  /projects:
    get:
      operationId: listProjects
      summary: The allowed projects.
      responses:
        "200": {description: OK, content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Project"}}}}}
        default: {$ref: "#/components/responses/Error"}
  /limits:
    get:
      operationId: getLimits
      summary: Each limit, its use and when it frees.
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/Limits"}}}}
        default: {$ref: "#/components/responses/Error"}
  /cost:
    get:
      operationId: getCost
      summary: What agents have used.
      parameters:
        - {name: since, in: query, schema: {type: string}, description: "A span such as 12h, or a date. By default 7d."}
        - {name: by, in: query, schema: {type: string}, description: "task (the default), stage, model, project or day."}
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/Cost"}}}}
        default: {$ref: "#/components/responses/Error"}
  /stats:
    get:
      operationId: getStats
      summary: What became of the pull requests that OpenSwarm opened.
      parameters:
        - {name: since, in: query, schema: {type: string}, description: "A span such as 7d, or a date. By default 30d."}
        - {name: project, in: query, schema: {type: string}, description: "The name of the only project to count."}
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/Stats"}}}}
        default: {$ref: "#/components/responses/Error"}
  /pulls:
    get:
      operationId: listPulls
      summary: The open pull requests that are watched.
      responses:
        "200": {description: OK, content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Pull"}}}}}
        default: {$ref: "#/components/responses/Error"}
  /pulls/fix:
    post:
      operationId: fixPull
      summary: Repair a pull request from now on, and end any cooldown.
      requestBody: {content: {application/json: {schema: {type: object, properties: {pull: {type: string, description: "A number, owner/name#number or an address."}}}}}}
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/Pull"}}}}
        default: {$ref: "#/components/responses/Error"}
  /lessons:
    get:
      operationId: listLessons
      summary: What was learnt from review, the proposed lessons first.
      parameters:
        - {name: project, in: query, schema: {type: string}, description: "The name of the only project to list."}
      responses:
        "200": {description: OK, content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Lesson"}}}}}
        default: {$ref: "#/components/responses/Error"}
  /lessons/export:
    get:
      operationId: exportLessons
      summary: A project's accepted lessons, as a section for its AGENTS.md.
      parameters:
        - {name: project, in: query, schema: {type: string}, description: "Its name. It may be left out while there is only one."}
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/LessonExport"}}}}
        default: {$ref: "#/components/responses/Error"}
  /lessons/{id}:
    parameters: [{$ref: "#/components/parameters/lesson"}]
    patch:
      operationId: editLesson
      summary: Change a lesson's text or paths. Its status stays.
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/LessonEdit"}}}}
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/Lesson"}}}}
        default: {$ref: "#/components/responses/Error"}
    delete:
      operationId: removeLesson
      summary: Delete a lesson.
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/Lesson"}}}}
        default: {$ref: "#/components/responses/Error"}
  /lessons/{id}/accept:
    parameters: [{$ref: "#/components/parameters/lesson"}]
    post:
      operationId: acceptLesson
      summary: Give a lesson to the project's agents. It is refused unless the lesson still reads as its ref says.
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/Lesson"}}}}
        default: {$ref: "#/components/responses/Error"}
  /workflows:
    get:
      operationId: listWorkflows
      summary: The workflows that can be run.
      responses:
        "200": {description: OK, content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Workflow"}}}}}
        default: {$ref: "#/components/responses/Error"}
  /workflows/run:
    post:
      operationId: runWorkflow
      summary: Add a task that follows the workflow it names. It needs no approval.
      parameters:
        - {$ref: "#/components/parameters/once"}
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/NewTask"}}}}
      responses:
        "201": {description: Created, content: {application/json: {schema: {$ref: "#/components/schemas/Task"}}}}
        default: {$ref: "#/components/responses/Error"}
  /squads:
    get:
      operationId: listSquads
      summary: The installed squads.
      responses:
        "200": {description: OK, content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Squad"}}}}}
        default: {$ref: "#/components/responses/Error"}
  /operations:
    get:
      operationId: listOperations
      summary: Operations, the most recently changed first.
      parameters:
        - {name: status, in: query, schema: {type: string}}
        - {name: offset, in: query, schema: {type: integer}}
        - {name: limit, in: query, schema: {type: integer}}
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/Operations"}}}}
        default: {$ref: "#/components/responses/Error"}
    post:
      operationId: dispatchOperation
      summary: Dispatch an operation. It needs no approval, and is cancelled or retried as a task with its id.
      parameters:
        - {$ref: "#/components/parameters/once"}
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/NewOperation"}}}}
      responses:
        "201": {description: Created, content: {application/json: {schema: {$ref: "#/components/schemas/Operation"}}}}
        default: {$ref: "#/components/responses/Error"}
  /operations/{id}:
    parameters: [{$ref: "#/components/parameters/id"}]
    get:
      operationId: getOperation
      summary: An operation.
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/Operation"}}}}
        default: {$ref: "#/components/responses/Error"}
  /operations/{id}/report:
    parameters: [{$ref: "#/components/parameters/id"}]
    get:
      operationId: getReport
      summary: An operation's report. An agent wrote this HTML, so show it only in a sandbox.
      responses:
        "200": {description: OK, content: {application/json: {schema: {type: object, required: [html], properties: {html: {type: string}}}}}}
        default: {$ref: "#/components/responses/Error"}
  /evals:
    get:
      operationId: listEvals
      summary: The latest 50 evals, newest first.
      responses:
        "200": {description: OK, content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/EvalSummary"}}}}}
        default: {$ref: "#/components/responses/Error"}
  /evals/{id}:
    parameters: [{name: id, in: path, required: true, schema: {type: string}}]
    get:
      operationId: getEval
      summary: What an eval has found so far.
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/Eval"}}}}
        default: {$ref: "#/components/responses/Error"}
  /evals/{id}/cancel:
    parameters: [{name: id, in: path, required: true, schema: {type: string}}]
    post:
      operationId: cancelEval
      summary: Give up the replays that have not ended.
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/Eval"}}}}
        default: {$ref: "#/components/responses/Error"}
  /worktrees:
    get:
      operationId: listWorktrees
      summary: The worktrees on disk.
      responses:
        "200": {description: OK, content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Worktree"}}}}}
        default: {$ref: "#/components/responses/Error"}
  /worktrees/{id}:
    parameters: [{$ref: "#/components/parameters/id"}]
    delete:
      operationId: removeWorktree
      summary: Have the daemon remove an ended task's worktree, if it has one. Its unpublished work is saved first.
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/Task"}}}}
        default: {$ref: "#/components/responses/Error"}
  /schedules:
    get:
      operationId: listSchedules
      summary: Every schedule.
      responses:
        "200": {description: OK, content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Schedule"}}}}}
        default: {$ref: "#/components/responses/Error"}
    post:
      operationId: addSchedule
      summary: Add a schedule, whose tasks need no approval.
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/NewSchedule"}}}}
      responses:
        "201": {description: Created, content: {application/json: {schema: {$ref: "#/components/schemas/Schedule"}}}}
        default: {$ref: "#/components/responses/Error"}
  /schedules/{name}:
    parameters: [{$ref: "#/components/parameters/name"}]
    delete:
      operationId: removeSchedule
      summary: Remove a schedule.
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/Schedule"}}}}
        default: {$ref: "#/components/responses/Error"}
  /schedules/{name}/pause:
    parameters: [{$ref: "#/components/parameters/name"}]
    post:
      operationId: pauseSchedule
      summary: Keep a schedule from firing.
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/Schedule"}}}}
        default: {$ref: "#/components/responses/Error"}
  /schedules/{name}/resume:
    parameters: [{$ref: "#/components/parameters/name"}]
    post:
      operationId: resumeSchedule
      summary: Let a schedule fire again.
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/Schedule"}}}}
        default: {$ref: "#/components/responses/Error"}
  /schedules/{name}/run:
    parameters: [{$ref: "#/components/parameters/name"}]
    post:
      operationId: runSchedule
      summary: Fire a schedule now.
      parameters:
        - {$ref: "#/components/parameters/once"}
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/Task"}}}}
        default: {$ref: "#/components/responses/Error"}
  /openapi.yaml:
    get:
      operationId: getDescription
      summary: This file.
      responses:
        "200": {description: OK, content: {application/yaml: {}}}
        default: {$ref: "#/components/responses/Error"}
components:
  securitySchemes:
    token: {type: http, scheme: bearer, description: "web.token, or else the file web/token in the data directory."}
  parameters:
    id: {name: id, in: path, required: true, schema: {type: string}, description: "A task's id or identifier, in any letter case."}
    name: {name: name, in: path, required: true, schema: {type: string}}
    lesson: {name: id, in: path, required: true, schema: {type: string}, description: "A lesson's id, or its ref, such as L3.2."}
    once: {name: Idempotency-Key, in: header, schema: {type: string}, description: "A repeat with the same key within a week has no effect, and answers with the task as it then is."}
  responses:
    Error:
      description: >-
        400 for a request that could never be right, 401 without the token, 403 for a foreign Host or Origin, 404 for
        an unknown task, schedule, lesson or route, 409 for an order that does not fit, 413 for a body over 8 MiB, and 503 for a stream too many.
      content: {application/json: {schema: {type: object, required: [error], properties: {error: {type: string}, actions: {type: array, items: {$ref: "#/components/schemas/Action"}}}}}}
  schemas:
    Status:
      enum: [awaiting_approval, queued, running, waiting, needs_input, succeeded, failed, rejected, cancelled]
    Action:
      description: Something that a person can do about a reason. Word it as your interface does.
      type: object
      required: [action, purpose]
      properties:
        action: {type: string, description: "The words of its command, such as resume or turbo on."}
        target: {type: string, description: "A task's id, a project's name, a pull request or a lesson."}
        purpose: {type: string, description: 'It completes "To …".'}
        takesText: {type: boolean}
        question: {type: integer, description: The question that it answers.}
    Task:
      type: object
      required: [id, title, status, reasonCode, reason, source, project, path, attempts, branch, createdAt, updatedAt]
      properties:
        id: {type: string}
        title: {type: string}
        status: {$ref: "#/components/schemas/Status"}
        reasonCode: {type: string}
        reason: {type: string}
        actions: {type: array, items: {$ref: "#/components/schemas/Action"}}
        until: {type: string, format: date-time}
        source: {type: string}
        parent: {type: string}
        url: {type: string}
        project: {type: string}
        path: {type: string}
        workflow: {type: string}
        stage: {type: string}
        question: {type: integer, description: How often it has needed input. An answer names this number.}
        attempts: {type: integer}
        branch: {type: string}
        pullRequestUrl: {type: string}
        checks: {type: array, items: {$ref: "#/components/schemas/Check"}}
        createdAt: {type: string, format: date-time}
        updatedAt: {type: string, format: date-time}
    TaskDetail:
      allOf: [{$ref: "#/components/schemas/Task"}]
      type: object
      required: [body, usage, events]
      properties:
        body: {type: string}
        comments: {type: array, items: {$ref: "#/components/schemas/Comment"}}
        attachments: {type: array, items: {$ref: "#/components/schemas/Attachment"}}
        background:
          type: object
          description: What the tracker has around the issue.
          properties:
            parent: {$ref: "#/components/schemas/Relative"}
            blockers: {type: array, items: {$ref: "#/components/schemas/Relative"}}
            links: {type: array, items: {type: object, required: [title, url], properties: {title: {type: string}, url: {type: string}}}}
            labels: {type: array, items: {type: string}}
        outsiders:
          type: object
          description: What people from outside the team have added. Agents get it only if it is approved.
          properties:
            comments: {type: array, items: {$ref: "#/components/schemas/Comment"}}
            attachments: {type: array, items: {$ref: "#/components/schemas/Attachment"}}
            approved: {type: boolean}
        held: {type: string, description: "The comments on its issue that wait for approval. Approve or reject the task to decide on them."}
        worktree: {type: string}
        keptWork: {type: string, description: The shell command that fetches the work that was saved from its worktree.}
        takenOverAs: {type: string, description: The branch on which a person has its work.}
        wasPublishing: {type: boolean}
        refusedHosts: {type: array, items: {type: string}, description: "What the sandbox has refused, as entries for sandbox.allow."}
        baseCommit: {type: string}
        base: {type: string, description: The branch that was asked for.}
        after: {type: array, items: {type: string}, description: The tasks that block it.}
        follows: {type: string, description: The task that it follows up.}
        subtasks: {type: array, items: {$ref: "#/components/schemas/Task"}}
        run: {$ref: "#/components/schemas/WorkflowRun"}
        usage: {$ref: "#/components/schemas/Usage"}
        events: {type: array, items: {$ref: "#/components/schemas/Event"}}
    Relative:
      type: object
      required: [identifier, title]
      properties:
        identifier: {type: string}
        title: {type: string}
        body: {type: string}
        attachments: {type: array, items: {$ref: "#/components/schemas/Attachment"}}
        state: {type: string}
    WorkflowRun:
      type: object
      required: [id, steps, stories, result]
      properties:
        id: {type: string}
        steps:
          type: array
          items:
            type: object
            required: [id, status, attempts]
            properties:
              id: {type: string}
              agent: {type: string}
              status: {type: string, description: "pending, running, waiting, done or failed"}
              attempts: {type: integer}
        stories:
          type: array
          items:
            type: object
            required: [id, title, status]
            properties:
              id: {type: string}
              title: {type: string}
              status: {type: string}
              feedback: {type: string}
        result: {type: string}
    NewTask:
      description: Either name the project or give its absolute path, unless there is only one.
      type: object
      required: [title]
      properties:
        title: {type: string}
        body: {type: string}
        project: {type: string}
        path: {type: string}
        workflow: {type: string}
    Check:
      type: object
      required: [gate, passed, detail]
      properties:
        gate: {type: string}
        passed: {type: boolean}
        detail: {type: string}
    Attachment:
      type: object
      required: [name]
      properties:
        name: {type: string}
        url: {type: string, description: The address of an upload at the tracker.}
        digest: {type: string, description: The SHA-256 of a file that a person has attached.}
        size: {type: integer, description: The bytes of that file.}
    Comment:
      type: object
      required: [author, body]
      properties:
        author: {type: string}
        key: {type: string, description: Its id at the tracker.}
        body: {type: string}
    Event:
      type: object
      required: [id, kind, time]
      properties:
        id: {type: integer}
        taskId: {type: string}
        kind: {type: string}
        time: {type: string, format: date-time}
        stage: {type: string}
        text: {type: string}
        actions: {type: array, items: {$ref: "#/components/schemas/Action"}}
    Explanation:
      type: object
      required: [id, title, reasonCode, reason]
      properties:
        id: {type: string}
        title: {type: string}
        url: {type: string}
        status: {$ref: "#/components/schemas/Status"}
        reasonCode: {type: string}
        reason: {type: string}
        actions: {type: array, items: {$ref: "#/components/schemas/Action"}}
        until: {type: string, format: date-time}
        stage: {type: string}
        stageStartedAt: {type: string, format: date-time}
        runStartedAt: {type: string, format: date-time}
        decision: {$ref: "#/components/schemas/Decision"}
    Decision:
      type: object
      required: [taken, reasonCode, reason, since]
      properties:
        taken: {type: boolean}
        rank: {type: integer}
        reasonCode: {type: string}
        reason: {type: string}
        actions: {type: array, items: {$ref: "#/components/schemas/Action"}}
        until: {type: string, format: date-time}
        since: {type: string, format: date-time}
    LogPart:
      type: object
      required: [text, offset, next, size]
      properties:
        text: {type: string}
        offset: {type: integer}
        next: {type: integer}
        size: {type: integer}
    Diff:
      type: object
      required: [diff]
      properties:
        diff: {type: string}
    Usage:
      type: object
      required: [inputTokens, cachedTokens, outputTokens, costUsd, costKnown, costEstimated]
      properties:
        inputTokens: {type: integer}
        cachedTokens: {type: integer}
        outputTokens: {type: integer}
        costUsd: {type: number}
        costKnown: {type: boolean}
        costEstimated: {type: boolean}
    Overall:
      type: object
      required: [daemon, auto, turbo, window, sandbox, maxConcurrentTasks, counts, running, needsInput, problems, undeliveredEffects]
      properties:
        daemon: {$ref: "#/components/schemas/Daemon"}
        nodes: {type: array, description: Absent on SQLite., items: {$ref: "#/components/schemas/Node"}}
        auto: {$ref: "#/components/schemas/Auto"}
        turbo: {$ref: "#/components/schemas/Turbo"}
        window: {$ref: "#/components/schemas/Window"}
        sandbox: {$ref: "#/components/schemas/Sandbox"}
        maxConcurrentTasks: {type: integer}
        counts: {type: object, additionalProperties: {type: integer}}
        running: {type: array, items: {$ref: "#/components/schemas/Task"}}
        needsInput: {type: array, items: {$ref: "#/components/schemas/Task"}}
        problems: {type: array, items: {$ref: "#/components/schemas/Condition"}}
        undeliveredEffects: {type: integer}
    Daemon:
      type: object
      required: [running]
      properties:
        running: {type: boolean}
        pid: {type: integer}
    Node:
      type: object
      required: [id, name, pid, daemon, leader, here, running, configDiffers]
      properties:
        id: {type: string}
        name: {type: string}
        pid: {type: integer}
        daemon: {type: boolean}
        leader: {type: boolean}
        here: {type: boolean}
        running: {type: array, items: {type: string}}
        maxConcurrentTasks: {type: integer}
        configDiffers: {type: boolean}
    Auto:
      type: object
      required: [enabled, schedule, pairMode, autoApprove, paused]
      properties:
        enabled: {type: boolean}
        schedule: {type: string}
        pairMode: {type: boolean}
        autoApprove: {type: boolean}
        paused: {type: boolean}
        pauseReason:
          type: object
          description: Why it is paused, where no person has ordered that.
          required: [reasonCode, reason]
          properties:
            reasonCode: {type: string}
            reason: {type: string}
            actions: {type: array, items: {$ref: "#/components/schemas/Action"}}
            until: {type: string, format: date-time}
        pausedProjects: {type: array, items: {type: string}}
        lastHeartbeat: {type: string, format: date-time}
        nextHeartbeat: {type: string, format: date-time}
    Turbo:
      type: object
      required: [active, starts, dailyCap, heartbeatSeconds]
      properties:
        active: {type: boolean}
        until: {type: string, format: date-time}
        starts: {type: integer}
        dailyCap: {type: integer}
        heartbeatSeconds: {type: integer}
    Window:
      type: object
      required: [starts, maxTasks, seconds]
      properties:
        starts: {type: integer}
        maxTasks: {type: integer}
        seconds: {type: integer}
    Sandbox:
      type: object
      required: [mode, backend]
      properties:
        mode: {type: string}
        backend: {type: string}
        warning: {type: string}
        network: {type: string, enum: [closed, open]}
    Condition:
      type: object
      required: [subject, reasonCode, reason]
      properties:
        subject: {type: string}
        reasonCode: {type: string}
        reason: {type: string}
        actions: {type: array, items: {$ref: "#/components/schemas/Action"}}
        until: {type: string, format: date-time}
    Limits:
      type: object
      required: [limits, holds, notes]
      properties:
        limits: {type: array, items: {$ref: "#/components/schemas/Limit"}}
        holds: {type: array, items: {$ref: "#/components/schemas/Condition"}}
        notes: {type: array, items: {type: string}}
    Limit:
      type: object
      required: [name, unit, limit, used]
      properties:
        name: {type: string}
        project: {type: string}
        unit: {type: string}
        limit: {type: number}
        used: {type: number}
        partial: {type: boolean, description: "Some agents have reported no usage, so more than this was used."}
        reserved: {type: number}
        freesAt: {type: string, format: date-time}
    Cost:
      type: object
      required: [since, by, rows, total, succeeded]
      properties:
        since: {type: string, format: date-time}
        by: {type: string}
        rows: {type: array, items: {$ref: "#/components/schemas/CostRow"}}
        total: {$ref: "#/components/schemas/Usage"}
        succeeded: {type: integer}
        perSucceededTaskUsd: {type: number}
    CostRow:
      allOf: [{$ref: "#/components/schemas/Usage"}]
      type: object
      required: [name, calls]
      properties:
        name: {type: string}
        calls: {type: integer}
    Stats:
      type: object
      required: [since, total, projects, models, kinds, pulls]
      properties:
        since: {type: string, format: date-time}
        total: {$ref: "#/components/schemas/StatsRow"}
        projects: {type: array, items: {$ref: "#/components/schemas/StatsRow"}}
        models: {type: array, items: {$ref: "#/components/schemas/StatsRow"}}
        kinds: {type: array, items: {$ref: "#/components/schemas/StatsRow"}}
        pulls: {type: array, items: {$ref: "#/components/schemas/EndedPull"}, description: Newest first.}
    StatsRow:
      type: object
      required: [name, ended, merged, untouched, edited, editsUnknown, reverted, closed, mayRevert, revertUnknown,
        firstCiGreen, firstCiKnown, reviewRounds, reviewRoundsKnown, usage]
      properties:
        name: {type: string}
        ended: {type: integer, description: merged and closed together.}
        merged: {type: integer, description: "untouched, edited, editsUnknown and reverted together."}
        untouched: {type: integer}
        edited: {type: integer}
        editsUnknown: {type: integer}
        reverted: {type: integer}
        closed: {type: integer}
        mayRevert: {type: integer}
        revertUnknown: {type: integer}
        firstCiGreen: {type: integer}
        firstCiKnown: {type: integer}
        reviewRounds: {type: integer, description: The sum over those whose rounds are known.}
        reviewRoundsKnown: {type: integer}
        usage: {$ref: "#/components/schemas/Usage"}
        costPerMergedUsd: {type: number, description: Absent if none was merged or no cost is known.}
    EndedPull:
      type: object
      required: [repository, number, title, url, task, project, model, kind, endedAt, fate, mayRevert, revertUnknown, usage]
      properties:
        repository: {type: string}
        number: {type: integer}
        title: {type: string}
        url: {type: string}
        task: {type: string}
        project: {type: string}
        model: {type: string}
        kind: {type: string}
        endedAt: {type: string, format: date-time}
        fate: {enum: [merged_untouched, merged_edited, merged, closed, reverted], description: merged means that edits are unknown.}
        revert: {type: string, description: The commit that undid the merge.}
        mayRevert: {type: boolean, description: Its base is still searched for a revert.}
        revertUnknown: {type: boolean}
        firstCi: {enum: [green, red, none], description: Absent if unknown.}
        reviewRounds: {type: integer, description: Absent if unknown.}
        usage: {$ref: "#/components/schemas/Usage"}
    Lesson:
      type: object
      required: [id, ref, revision, project, status, text, paths, sources]
      properties:
        id: {type: string}
        ref: {type: string, description: Names the lesson as it now reads. Accept it by this.}
        revision: {type: integer}
        project: {type: string}
        status: {enum: [proposed, accepted]}
        text: {type: string}
        paths: {type: array, items: {type: string}, description: Patterns as in a .gitignore. None means the whole project.}
        sources:
          type: array
          items:
            type: object
            required: [kind, pull, url, at]
            properties:
              kind: {enum: [comment, edit, check, pull]}
              pull: {type: string}
              url: {type: string}
              author: {type: string}
              at: {type: string, format: date-time, description: When the pull request ended.}
        acceptedBy: {type: string}
        "off": {type: boolean, description: Its project has lessons turned off.}
        actions: {type: array, items: {$ref: "#/components/schemas/Action"}}
    LessonEdit:
      type: object
      properties:
        text: {type: string, maxLength: 300}
        paths: {type: array, items: {type: string}, maxItems: 10}
    LessonExport:
      type: object
      required: [project, markdown]
      properties:
        project: {type: string}
        markdown: {type: string}
    Pull:
      type: object
      required: [repository, number, title, url, state, branch, ci, failedChecks, conflict, reasonCode, reason, repairs]
      properties:
        repository: {type: string}
        number: {type: integer}
        title: {type: string}
        url: {type: string}
        state: {type: string}
        branch: {type: string}
        ci: {type: string}
        failedChecks: {type: array, items: {type: string}}
        failedAt: {type: array, description: The failed checks with their jobs' addresses., items: {type: object, required: [title, url], properties: {title: {type: string}, url: {type: string}}}}
        conflict: {type: boolean}
        readAt: {type: string, format: date-time}
        unread: {type: string, description: "Why it cannot be read now. The other fields are then as of readAt."}
        reasonCode: {type: string}
        reason: {type: string}
        actions: {type: array, items: {$ref: "#/components/schemas/Action"}}
        until: {type: string, format: date-time}
        repairs: {type: integer}
        openedBy: {type: string}
        repairedBy: {type: string, description: The task that repairs it.}
        lastRepair: {type: string, enum: [due, running, needs_input, failed, cancelled, done]}
    Worktree:
      type: object
      required: [task, dir, unpublished]
      properties:
        task: {$ref: "#/components/schemas/Task"}
        dir: {type: string}
        unpublished: {type: boolean}
        removalAt: {type: string, format: date-time}
        removalFailure: {type: string}
    Schedule:
      type: object
      required: [name, cron, timezone, title, body, path, paused]
      properties:
        name: {type: string}
        cron: {type: string}
        timezone: {type: string}
        title: {type: string}
        body: {type: string}
        path: {type: string}
        workflow: {type: string}
        project: {type: string}
        paused: {type: boolean}
        nextRun: {type: string, format: date-time}
        skipped: {type: string, description: Why the next run will be skipped if nothing changes.}
        lastTask: {type: string}
    NewSchedule:
      allOf: [{$ref: "#/components/schemas/NewTask"}]
      type: object
      required: [name, cron]
      properties:
        name: {type: string}
        cron: {type: string}
        timezone: {type: string}
    Reloaded:
      type: object
      required: [config, needRestart]
      properties:
        config: {type: string, description: The file that the daemon runs on.}
        needRestart: {type: array, items: {type: string}, description: The changed keys that only a restart applies.}
    Project:
      type: object
      required: [name, path, paused]
      properties:
        name: {type: string}
        path: {type: string}
        paused: {type: boolean}
    Workflow:
      type: object
      required: [id, name, description, steps, source]
      properties:
        id: {type: string}
        name: {type: string}
        description: {type: string}
        steps: {type: array, items: {type: string}}
        source: {type: string}
        installedAt: {type: string, format: date-time}
    Squad:
      type: object
      required: [name, path]
      properties:
        name: {type: string}
        version: {type: string}
        description: {type: string}
        skills: {type: array, items: {type: string}}
        mcps: {type: array, items: {type: string}}
        marketplace: {type: string}
        commit: {type: string}
        path: {type: string}
        problem: {type: string}
    Operations:
      type: object
      required: [counts, operations]
      properties:
        counts: {type: object, additionalProperties: {type: integer}}
        operations: {type: array, items: {$ref: "#/components/schemas/Operation"}}
    Operation:
      type: object
      required: [operation_id, status, created_at]
      properties:
        operation_id: {type: string}
        brief: {type: string}
        details: {type: string}
        squad: {type: string}
        project: {type: string, description: The checkout or the URL of which its agent gets a copy.}
        status: {type: string}
        source: {type: string}
        references: {type: array, items: {type: object, required: [type, value], properties: {type: {type: string}, value: {type: string}}}}
        summary: {type: string}
        created_at: {type: string, format: date-time}
        dispatched_at: {type: string, format: date-time}
        completed_at: {type: string, format: date-time}
        failed_at: {type: string, format: date-time}
        failure_reason: {type: string}
        reason: {type: string}
        actions: {type: array, items: {$ref: "#/components/schemas/Action"}}
    NewOperation:
      type: object
      required: [brief]
      properties:
        brief: {type: string}
        details: {type: string}
        squad: {type: string, description: "Without it, one is chosen."}
        project: {type: string, description: "The name of an allowed project, of which it gets a copy."}
    EvalSummary:
      type: object
      required: [id, project, path, createdAt, pending, arms]
      properties:
        id: {type: string}
        project: {type: string}
        path: {type: string}
        createdAt: {type: string, format: date-time}
        budgetUsd: {type: number}
        pending: {type: integer}
        arms: {type: array, items: {$ref: "#/components/schemas/Arm"}}
    Eval:
      allOf: [{$ref: "#/components/schemas/EvalSummary"}]
      type: object
      required: [comparisons, caveats, replays]
      properties:
        comparisons: {type: array, items: {$ref: "#/components/schemas/Comparison"}}
        caveats: {type: array, items: {type: string}}
        replays: {type: array, items: {$ref: "#/components/schemas/Replay"}}
    Arm:
      type: object
      required: [name, cases, replays, resolved, wrong, heldBack, unjudged, resolvedRate, wrongRate, heldBackRate, costUsd, costKnown, gates]
      properties:
        name: {type: string}
        cases: {type: integer}
        replays: {type: integer}
        resolved: {type: integer}
        wrong: {type: integer}
        heldBack: {type: integer}
        unjudged: {type: integer}
        resolvedRate: {$ref: "#/components/schemas/Estimate"}
        wrongRate: {$ref: "#/components/schemas/Estimate"}
        heldBackRate: {$ref: "#/components/schemas/Estimate"}
        costUsd: {type: number}
        costKnown: {type: boolean}
        costPerResolvedUsd: {$ref: "#/components/schemas/Estimate"}
        secondsPerReplay: {$ref: "#/components/schemas/Estimate"}
        gates: {type: array, items: {$ref: "#/components/schemas/GateResult"}}
    Estimate:
      description: A figure with its 95% interval.
      type: object
      required: [value, low, high]
      properties:
        value: {type: number}
        low: {type: number}
        high: {type: number}
    GateResult:
      type: object
      required: [gate, sentBack, mended, heldBack, wereRight]
      properties:
        gate: {type: string}
        sentBack: {type: integer}
        mended: {type: integer}
        heldBack: {type: integer}
        wereRight: {type: integer}
    Comparison:
      type: object
      required: [arm, against, cases, resolved, wrong]
      properties:
        arm: {type: string}
        against: {type: string}
        cases: {type: integer}
        resolved: {$ref: "#/components/schemas/Difference"}
        wrong: {$ref: "#/components/schemas/Difference"}
    Difference:
      allOf: [{$ref: "#/components/schemas/Estimate"}]
      type: object
      required: [higher, lower, p, clear]
      properties:
        higher: {type: integer}
        lower: {type: integer}
        p: {type: number}
        clear: {type: boolean}
    Replay:
      type: object
      required: [case, arm, repeat, task, outcome, usage, seconds]
      properties:
        case: {type: string}
        arm: {type: string}
        repeat: {type: integer}
        task: {type: string}
        outcome: {type: string}
        detail: {type: string}
        heldBy: {type: string}
        sentBackBy: {type: array, items: {type: string}}
        wasRight: {type: boolean}
        usage: {$ref: "#/components/schemas/Usage"}
        seconds: {type: number}
        reasonCode: {type: string}
