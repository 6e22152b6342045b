-- +goose Up

-- What people and automations have done to the issue, as JSON.
ALTER TABLE issues ADD COLUMN notes TEXT NOT NULL DEFAULT '{}';
