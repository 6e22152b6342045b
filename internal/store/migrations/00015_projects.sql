-- +goose Up

-- What has been learnt of each project's recipe and tests.
CREATE TABLE projects (
    path   TEXT NOT NULL PRIMARY KEY,
    memory TEXT NOT NULL
);
