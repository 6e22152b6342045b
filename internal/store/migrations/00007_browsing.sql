-- +goose Up
-- A search reads only this, which is a fraction of the table.
CREATE INDEX tasks_by_words ON tasks (number, status, lower(id || ' ' || identifier || ' ' || project || ' ' || title));

-- With its first two columns, the planner prefers this to events_by_kind.
CREATE INDEX reviews_by_time ON events (kind, stage, happened_at) WHERE stage = 'reviewer' AND kind = 'stage_finished';
CREATE INDEX reviews_by_task ON events (task_id, id) WHERE stage = 'reviewer' AND kind = 'stage_finished';

CREATE INDEX decisions_by_reason ON decisions (reason_code, decided_at);
