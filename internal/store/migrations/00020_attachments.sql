-- +goose Up

-- The bytes of attached files, by their SHA-256. An empty file's may be NULL.
CREATE TABLE attachment_contents (
    digest    TEXT   NOT NULL PRIMARY KEY,
    stored_at BIGINT NOT NULL,
    content   BYTEA
);

-- What a task has of each attachment: the digest of its content, or else why it is left out.
-- The attachment's key is an upload's URL, or the digest of a file that a person has attached.
CREATE TABLE attachments (
    task_id        TEXT NOT NULL REFERENCES tasks (id),
    attachment_key TEXT NOT NULL,
    digest         TEXT NOT NULL,
    left_out       TEXT NOT NULL,
    PRIMARY KEY (task_id, attachment_key)
);
