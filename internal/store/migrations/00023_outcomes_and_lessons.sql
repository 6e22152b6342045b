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

-- What each project has learnt, or may. path is the project's.
CREATE TABLE lessons (
    number  BIGINT NOT NULL PRIMARY KEY,
    path    TEXT   NOT NULL,
    details TEXT   NOT NULL
);
CREATE INDEX lessons_by_project ON lessons (path, number);

-- The one call that turns a pull request's evidence into lessons. The row outlasts the call, so that none is repeated.
CREATE TABLE lesson_calls (
    task_id  TEXT   NOT NULL REFERENCES tasks (id),
    number   BIGINT NOT NULL,
    -- 0 once the call is over, when its evidence is dropped too.
    due_at   BIGINT NOT NULL,
    tries    BIGINT NOT NULL,
    evidence TEXT   NOT NULL,
    PRIMARY KEY (task_id, number)
);
CREATE INDEX lesson_calls_due ON lesson_calls (due_at) WHERE due_at <> 0;
