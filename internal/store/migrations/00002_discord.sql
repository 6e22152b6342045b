-- Both tables are keyed by channel, so that a new discord.channelId starts afresh.

-- +goose Up
CREATE TABLE discord_cards (
    channel_id     TEXT   NOT NULL,
    task_id        TEXT   NOT NULL,
    message_id     TEXT   NOT NULL UNIQUE,
    thread         TEXT   NOT NULL,
    shown_digest   TEXT   NOT NULL,
    shown_update   BIGINT NOT NULL,
    shown_event_id BIGINT NOT NULL,
    PRIMARY KEY (channel_id, task_id)
);

CREATE TABLE discord_bookmarks (
    channel_id TEXT   NOT NULL PRIMARY KEY,
    bookmark   BIGINT NOT NULL
);
