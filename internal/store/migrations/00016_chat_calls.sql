-- +goose Up

-- What the chat's agents have used. These calls belong to no task.
CREATE TABLE chat_calls (
    id             BIGINT           NOT NULL PRIMARY KEY,
    project        TEXT             NOT NULL,
    path           TEXT             NOT NULL,
    adapter        TEXT             NOT NULL,
    model          TEXT             NOT NULL,
    input_tokens   BIGINT           NOT NULL,
    cached_tokens  BIGINT           NOT NULL,
    output_tokens  BIGINT           NOT NULL,
    cost_usd       DOUBLE PRECISION NOT NULL,
    cost_known     BOOLEAN          NOT NULL,
    cost_estimated BOOLEAN          NOT NULL,
    reserved_usd   DOUBLE PRECISION NOT NULL,
    reserved_until BIGINT           NOT NULL,
    ended_at       BIGINT           NOT NULL
);
CREATE INDEX chat_calls_by_time ON chat_calls (ended_at);
