-- +goose Up

-- The Discord commands that have been read and not yet answered.
CREATE TABLE discord_commands (
    id         BIGINT  NOT NULL PRIMARY KEY,
    channel_id TEXT    NOT NULL,
    command    TEXT    NOT NULL,
    applied    BOOLEAN NOT NULL,
    reply      TEXT    NOT NULL
);
