-- +goose Up
ALTER TABLE tasks ADD COLUMN workflow TEXT NOT NULL DEFAULT '';
CREATE INDEX tasks_of_workflows ON tasks (number) WHERE workflow <> '';
ALTER TABLE schedules ADD COLUMN workflow TEXT NOT NULL DEFAULT '';
-- What is to be sent, where the event alone does not tell.
ALTER TABLE effects ADD COLUMN body TEXT NOT NULL DEFAULT '';

-- A definition never changes, and outlives its installation: runs refer to it.
CREATE TABLE workflow_definitions (
    digest  TEXT NOT NULL PRIMARY KEY,
    content TEXT NOT NULL
);

CREATE TABLE workflows (
    id           TEXT   NOT NULL PRIMARY KEY,
    digest       TEXT   NOT NULL REFERENCES workflow_definitions (digest),
    source       TEXT   NOT NULL,
    installed_at BIGINT NOT NULL
);
