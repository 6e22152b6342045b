-- +goose Up
CREATE TABLE evals (
    id         TEXT PRIMARY KEY,
    number     BIGINT NOT NULL,
    project    TEXT NOT NULL,
    path       TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    details    TEXT NOT NULL
);

CREATE TABLE eval_cases (
    eval_id      TEXT NOT NULL REFERENCES evals (id),
    id           TEXT NOT NULL,
    position     BIGINT NOT NULL,
    details      TEXT NOT NULL,
    hidden_tests TEXT NOT NULL,
    PRIMARY KEY (eval_id, id)
);

CREATE TABLE eval_replays (
    task_id TEXT PRIMARY KEY REFERENCES tasks (id),
    eval_id TEXT NOT NULL REFERENCES evals (id),
    slot    TEXT NOT NULL,
    record  TEXT NOT NULL
);

CREATE INDEX eval_replays_by_eval ON eval_replays (eval_id);
