-- +goose Up

-- A snapshot that has arrived, and waits for its stage's commit. The table stays empty on SQLite.
CREATE TABLE uploads (
    task_id TEXT    NOT NULL REFERENCES tasks (id),
    job_id  BIGINT  NOT NULL,
    site    TEXT    NOT NULL,
    pinned  BOOLEAN NOT NULL,
    parcel  BYTEA   NOT NULL,
    patch   BYTEA   NOT NULL,
    PRIMARY KEY (task_id, job_id)
);
