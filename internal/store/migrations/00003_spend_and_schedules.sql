-- +goose Up
ALTER TABLE agent_calls ADD COLUMN cached_tokens BIGINT NOT NULL DEFAULT 0;
ALTER TABLE agent_calls ADD COLUMN cost_estimated BOOLEAN NOT NULL DEFAULT FALSE;
-- What a call in progress may spend. It is 0 once the call has ended.
ALTER TABLE agent_calls ADD COLUMN reserved_usd DOUBLE PRECISION NOT NULL DEFAULT 0;
CREATE INDEX agent_calls_by_time ON agent_calls (ended_at);
CREATE INDEX events_by_kind ON events (kind, happened_at);

CREATE TABLE schedules (
    name      TEXT    NOT NULL PRIMARY KEY,
    cron      TEXT    NOT NULL,
    timezone  TEXT    NOT NULL,
    path      TEXT    NOT NULL,
    content   TEXT    NOT NULL,
    paused    BOOLEAN NOT NULL,
    next_at   BIGINT  NOT NULL,
    last_task TEXT    NOT NULL
);
