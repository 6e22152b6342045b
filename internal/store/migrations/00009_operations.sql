-- +goose Up
-- An operation is a task too, which has its status.
CREATE TABLE operations (
    id            TEXT   NOT NULL PRIMARY KEY REFERENCES tasks (id),
    squad         TEXT   NOT NULL, -- empty until one is chosen
    source        TEXT   NOT NULL,
    root          TEXT   NOT NULL, -- the first of its chain of hand-offs
    depth         BIGINT NOT NULL,
    request       TEXT   NOT NULL,
    refs          TEXT   NOT NULL,
    summary       TEXT   NOT NULL,
    dispatched_at BIGINT NOT NULL
);
CREATE INDEX operations_by_squad ON operations (squad, dispatched_at);
CREATE INDEX operations_by_root ON operations (root);

CREATE TABLE operation_reports (
    id   TEXT NOT NULL PRIMARY KEY REFERENCES operations (id),
    html TEXT NOT NULL
);

ALTER TABLE schedules ADD COLUMN operation TEXT NOT NULL DEFAULT 'null';
