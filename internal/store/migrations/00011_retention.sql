-- +goose Up
-- Such a removal falls due not at due_at, but the configured retention after it.
ALTER TABLE removals ADD COLUMN retained BOOLEAN NOT NULL DEFAULT FALSE;

-- Deleting an event looks for the effects that refer to it.
CREATE INDEX effects_by_event ON effects (event_id);
