-- +goose Up
-- A repository is its owner/name in lower case.
CREATE TABLE repositories (
    name   TEXT NOT NULL PRIMARY KEY,
    memory TEXT NOT NULL
);

CREATE TABLE pulls (
    repository TEXT   NOT NULL,
    number     BIGINT NOT NULL,
    state      TEXT   NOT NULL,
    look_at    BIGINT NOT NULL,
    version    BIGINT NOT NULL,
    memory     TEXT   NOT NULL,
    PRIMARY KEY (repository, number)
);
CREATE INDEX pulls_by_state ON pulls (state, repository, number);
CREATE INDEX pulls_due ON pulls (look_at) WHERE look_at <> 0;

-- What the next or current run of a pull request's task is to mend.
CREATE TABLE repairs (
    task_id TEXT NOT NULL PRIMARY KEY REFERENCES tasks (id),
    content TEXT NOT NULL
);

-- The webhook deliveries of the last days, by which a repeat is known.
CREATE TABLE deliveries (
    digest      TEXT   NOT NULL PRIMARY KEY,
    received_at BIGINT NOT NULL
);
CREATE INDEX deliveries_by_time ON deliveries (received_at);

-- The review thread that a comment on GitHub answers, or 0.
ALTER TABLE effects ADD COLUMN thread BIGINT NOT NULL DEFAULT 0;
