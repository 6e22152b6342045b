-- +goose Up
-- The memory of issues, for any tracker. source is the tracker's name.
CREATE TABLE issues (
    source          TEXT    NOT NULL,
    source_key      TEXT    NOT NULL,
    seen_state      TEXT    NOT NULL,
    working_state   TEXT    NOT NULL,
    labelled        BOOLEAN NOT NULL,
    touched         BOOLEAN NOT NULL,
    endorsement     TEXT    NOT NULL,
    endorsed_digest TEXT    NOT NULL,
    PRIMARY KEY (source, source_key)
);
INSERT INTO issues SELECT 'linear', id, seen_state, working_state, labelled, touched, '', '' FROM linear_issues;
DROP TABLE linear_issues;
