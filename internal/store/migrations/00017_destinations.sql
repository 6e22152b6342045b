-- +goose Up

-- The effects that wait for delivery are found without a list of their destinations.
CREATE INDEX effects_unsettled ON effects (event_id, task_id) WHERE settled_at = 0;

-- The settings list their destinations, where they had a flag for each. The flags go with the next write.
UPDATE settings SET value = replace(value, '"configured":{', '"configured":{"reports":[' || rtrim(
    CASE WHEN value LIKE '%"discord":true%' THEN '"discord",' ELSE '' END ||
    CASE WHEN value LIKE '%"slack":true%' THEN '"slack",' ELSE '' END ||
    CASE WHEN value LIKE '%"webhook":true%' THEN '"webhook",' ELSE '' END, ',') || '],' ||
    CASE WHEN value LIKE '%"discord":true%' THEN '"chats":["discord"],' ELSE '' END ||
    CASE WHEN value LIKE '%"notify":"%' THEN '' ELSE '"notify":"desktop",' END)
WHERE name = 'auto';
