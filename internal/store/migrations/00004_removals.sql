-- +goose Up
-- The worktrees of ended tasks, which wait for their teardown and removal.
CREATE TABLE removals (
    task_id  TEXT   NOT NULL PRIMARY KEY REFERENCES tasks (id),
    due_at   BIGINT NOT NULL,
    failures BIGINT NOT NULL
);
CREATE INDEX removals_by_time ON removals (due_at);
