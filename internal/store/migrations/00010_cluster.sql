-- +goose Up
CREATE INDEX tasks_in_line ON tasks ((stage = '' AND parent = ''), rank, number, status)
    WHERE status IN ('awaiting_approval', 'queued') OR (status = 'waiting' AND until_at <> 0);
CREATE INDEX agent_calls_that_cost ON agent_calls (ended_at) WHERE cost_usd > 0 OR reserved_usd > 0;

-- These tables stay empty on SQLite, where the data directory has all of this.

-- A node has a row for as long as its runs are its own. seen_at goes by the database's clock.
CREATE TABLE nodes (
    id      TEXT   NOT NULL PRIMARY KEY,
    number  BIGINT NOT NULL UNIQUE,
    seen_at BIGINT NOT NULL,
    details TEXT   NOT NULL
);

-- A task's work as of its last stage, and the data directory that has its files.
CREATE TABLE snapshots (
    task_id TEXT    NOT NULL PRIMARY KEY REFERENCES tasks (id),
    site    TEXT    NOT NULL,
    pinned  BOOLEAN NOT NULL,
    parcel  BYTEA   NOT NULL,
    patch   BYTEA   NOT NULL
);

CREATE TABLE log_chunks (
    task_id TEXT   NOT NULL REFERENCES tasks (id),
    ends_at BIGINT NOT NULL,
    content BYTEA  NOT NULL,
    PRIMARY KEY (task_id, ends_at)
);

CREATE TABLE stage_records (
    task_id  TEXT   NOT NULL REFERENCES tasks (id),
    event_id BIGINT NOT NULL,
    kind     TEXT   NOT NULL,
    content  TEXT   NOT NULL,
    PRIMARY KEY (task_id, event_id, kind)
);
