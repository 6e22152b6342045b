-- +goose Up
-- A search reads only this, which is a fraction of the table.
CREATE INDEX tasks_by_words ON tasks (number, status, lower(id || ' ' || identifier || ' ' || project || ' ' || title));

CREATE INDEX reviews_by_time ON events (happened_at) WHERE stage = 'reviewer' AND kind = 'stage_finished';
CREATE INDEX reviews_by_task ON events (task_id, id) WHERE stage = 'reviewer' AND kind = 'stage_finished';
