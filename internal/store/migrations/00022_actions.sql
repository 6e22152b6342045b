-- +goose Up

-- What a person can do about an event or a decision, as JSON.
ALTER TABLE events ADD COLUMN actions TEXT NOT NULL DEFAULT 'null';
ALTER TABLE decisions ADD COLUMN actions TEXT NOT NULL DEFAULT 'null';

-- Why the last try at a removal has failed.
ALTER TABLE removals ADD COLUMN failure TEXT NOT NULL DEFAULT '';

-- Whether people have been told that the schedule's project is gone.
ALTER TABLE schedules ADD COLUMN alerted BOOLEAN NOT NULL DEFAULT FALSE;

-- The requests that have taken effect, by the keys that their senders gave them.
CREATE TABLE requests (
    digest     TEXT   NOT NULL PRIMARY KEY,
    task_id    TEXT   NOT NULL,
    applied_at BIGINT NOT NULL
);
