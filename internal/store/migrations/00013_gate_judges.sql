-- +goose Up

-- The command or model that judged the tree. It is empty where that is not known.
ALTER TABLE gates ADD COLUMN judge TEXT NOT NULL DEFAULT '';
