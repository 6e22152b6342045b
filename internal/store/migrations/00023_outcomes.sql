-- +goose Up

-- What became of each pull request of ours. One that ended under an earlier release has no row.
CREATE TABLE outcomes (
    repository TEXT    NOT NULL,
    number     BIGINT  NOT NULL,
    ended_at   BIGINT  NOT NULL,
    -- When to read its commits and reviews, or 0 once that is done.
    examine_at BIGINT  NOT NULL,
    -- Whether its base is still searched for a revert.
    may_revert BOOLEAN NOT NULL,
    details    TEXT    NOT NULL,
    PRIMARY KEY (repository, number)
);
CREATE INDEX outcomes_by_time ON outcomes (ended_at);
CREATE INDEX outcomes_to_examine ON outcomes (examine_at) WHERE examine_at <> 0;
CREATE INDEX outcomes_to_search ON outcomes (ended_at) WHERE may_revert;
