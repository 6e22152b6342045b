-- Cards, bookmarks and commands are kept for any chat service, under its name.

-- +goose Up
CREATE TABLE chatops_cards (
    service        TEXT   NOT NULL,
    channel_id     TEXT   NOT NULL,
    task_id        TEXT   NOT NULL,
    message_id     TEXT   NOT NULL,
    thread         TEXT   NOT NULL,
    shown_digest   TEXT   NOT NULL,
    shown_update   BIGINT NOT NULL,
    shown_event_id BIGINT NOT NULL,
    PRIMARY KEY (service, channel_id, task_id),
    UNIQUE (service, channel_id, message_id)
);
INSERT INTO chatops_cards (service, channel_id, task_id, message_id, thread, shown_digest, shown_update, shown_event_id)
    SELECT 'discord', channel_id, task_id, message_id, thread, shown_digest, shown_update, shown_event_id
    FROM discord_cards;
DROP TABLE discord_cards;

CREATE TABLE chatops_bookmarks (
    service    TEXT   NOT NULL,
    channel_id TEXT   NOT NULL,
    bookmark   BIGINT NOT NULL,
    PRIMARY KEY (service, channel_id)
);
INSERT INTO chatops_bookmarks (service, channel_id, bookmark)
    SELECT 'discord', channel_id, bookmark FROM discord_bookmarks;
DROP TABLE discord_bookmarks;

-- The commands that have been read and not yet answered. In Discord, an id is also its place in the order.
CREATE TABLE chatops_commands (
    service    TEXT    NOT NULL,
    channel_id TEXT    NOT NULL,
    id         TEXT    NOT NULL,
    sort_key   BIGINT  NOT NULL,
    command    TEXT    NOT NULL,
    applied    BOOLEAN NOT NULL,
    reply      TEXT    NOT NULL,
    PRIMARY KEY (service, channel_id, id)
);
INSERT INTO chatops_commands (service, channel_id, id, sort_key, command, applied, reply)
    SELECT 'discord', channel_id, CAST(id AS TEXT), id, command, applied, reply FROM discord_commands;
DROP TABLE discord_commands;
