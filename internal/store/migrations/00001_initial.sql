-- SQLite and Postgres both take this file. Times are Unix milliseconds, with 0
-- for none. Never edit a released migration: add the next one.

-- +goose Up
CREATE TABLE counters (
    name  TEXT   NOT NULL PRIMARY KEY,
    value BIGINT NOT NULL
);

CREATE TABLE settings (
    name  TEXT NOT NULL PRIMARY KEY,
    value TEXT NOT NULL
);

CREATE TABLE tasks (
    id          TEXT    NOT NULL PRIMARY KEY,
    number      BIGINT  NOT NULL UNIQUE,
    source      TEXT    NOT NULL,
    source_key  TEXT    NOT NULL,
    identifier  TEXT    NOT NULL,
    title       TEXT    NOT NULL,
    url         TEXT    NOT NULL,
    project     TEXT    NOT NULL,
    path        TEXT    NOT NULL,
    status      TEXT    NOT NULL,
    reason_code TEXT    NOT NULL,
    reason      TEXT    NOT NULL,
    until_at    BIGINT  NOT NULL,
    rank        BIGINT  NOT NULL,
    announced   BOOLEAN NOT NULL,
    stage       TEXT    NOT NULL,
    attempts    BIGINT  NOT NULL,
    branch      TEXT    NOT NULL,
    pr_url      TEXT    NOT NULL,
    node        TEXT    NOT NULL,
    epoch       BIGINT  NOT NULL,
    job_id      BIGINT  NOT NULL,
    attendant   TEXT    NOT NULL,
    details     TEXT    NOT NULL,
    created_at  BIGINT  NOT NULL,
    updated_at  BIGINT  NOT NULL,
    UNIQUE (source, source_key)
);
CREATE INDEX tasks_by_status ON tasks (status, announced, rank, number);
CREATE INDEX tasks_by_name ON tasks (lower(id));
CREATE INDEX tasks_by_identifier ON tasks (lower(identifier));
CREATE INDEX tasks_held ON tasks (number) WHERE node <> '' OR attendant <> '';

-- Large values, apart from the rows that the scheduler reads.
CREATE TABLE task_texts (
    task_id TEXT NOT NULL PRIMARY KEY REFERENCES tasks (id),
    content TEXT NOT NULL
);

CREATE TABLE flow_states (
    task_id TEXT NOT NULL PRIMARY KEY REFERENCES tasks (id),
    state   TEXT NOT NULL
);

CREATE TABLE runs (
    id         BIGINT  NOT NULL PRIMARY KEY,
    task_id    TEXT    NOT NULL REFERENCES tasks (id),
    path       TEXT    NOT NULL,
    turbo      BOOLEAN NOT NULL,
    started_at BIGINT  NOT NULL
);
CREATE INDEX runs_by_time ON runs (started_at);

CREATE TABLE gates (
    task_id TEXT NOT NULL REFERENCES tasks (id),
    name    TEXT NOT NULL,
    tree    TEXT NOT NULL,
    PRIMARY KEY (task_id, name, tree)
);

CREATE TABLE agent_calls (
    id            BIGINT           NOT NULL PRIMARY KEY,
    task_id       TEXT             NOT NULL REFERENCES tasks (id),
    role          TEXT             NOT NULL,
    adapter       TEXT             NOT NULL,
    model         TEXT             NOT NULL,
    input_tokens  BIGINT           NOT NULL,
    output_tokens BIGINT           NOT NULL,
    cost_usd      DOUBLE PRECISION NOT NULL,
    cost_known    BOOLEAN          NOT NULL,
    ended_at      BIGINT           NOT NULL
);
CREATE INDEX agent_calls_by_task ON agent_calls (task_id);

CREATE TABLE events (
    id          BIGINT NOT NULL PRIMARY KEY,
    task_id     TEXT   NOT NULL, -- empty for an event about OpenSwarm as a whole
    kind        TEXT   NOT NULL,
    stage       TEXT   NOT NULL,
    text        TEXT   NOT NULL,
    happened_at BIGINT NOT NULL
);
CREATE INDEX events_by_task ON events (task_id, id);

CREATE TABLE effects (
    id             BIGINT NOT NULL PRIMARY KEY,
    event_id       BIGINT NOT NULL REFERENCES events (id),
    task_id        TEXT   NOT NULL,
    destination    TEXT   NOT NULL,
    action         TEXT   NOT NULL,
    uuid           TEXT   NOT NULL,
    tries          BIGINT NOT NULL,
    first_tried_at BIGINT NOT NULL,
    due_at         BIGINT NOT NULL,
    settled_at     BIGINT NOT NULL
);
CREATE INDEX effects_by_settlement ON effects (destination, settled_at, task_id, id);
CREATE INDEX effects_by_uuid ON effects (uuid);

CREATE TABLE conditions (
    subject     TEXT   NOT NULL PRIMARY KEY,
    reason_code TEXT   NOT NULL,
    reason      TEXT   NOT NULL,
    until_at    BIGINT NOT NULL
);

CREATE TABLE decisions (
    source      TEXT   NOT NULL,
    source_key  TEXT   NOT NULL,
    identifier  TEXT   NOT NULL,
    title       TEXT   NOT NULL,
    rank        BIGINT NOT NULL,
    reason_code TEXT   NOT NULL,
    reason      TEXT   NOT NULL,
    until_at    BIGINT NOT NULL,
    decided_at  BIGINT NOT NULL,
    PRIMARY KEY (source, source_key)
);
CREATE INDEX decisions_by_identifier ON decisions (lower(identifier));

CREATE TABLE linear_issues (
    id            TEXT    NOT NULL PRIMARY KEY,
    seen_state    TEXT    NOT NULL,
    working_state TEXT    NOT NULL,
    labelled      BOOLEAN NOT NULL,
    touched       BOOLEAN NOT NULL
);
