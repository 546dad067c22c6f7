-- Indexes the Slack export in the working directory. The method is in doc.go.
.dbconfig defensive off
PRAGMA page_size = 16384;
PRAGMA journal_mode = OFF;
PRAGMA synchronous = FULL;
PRAGMA locking_mode = EXCLUSIVE;
PRAGMA cache_size = -131072;

BEGIN;
CREATE VIRTUAL TABLE messages USING fts5(
    text, files, channel UNINDEXED, details UNINDEXED,
    tokenize = 'porter unicode61'
);
INSERT INTO messages(messages, rank) VALUES ('hashsize', 67108864), ('automerge', 0);

INSERT INTO messages
SELECT
    message.value ->> '$.text',
    CASE WHEN message.value -> '$.files' IS NOT NULL THEN (
        SELECT group_concat(file.value ->> '$.name' || ' ' || coalesce(file.value ->> '$.plain_text', file.value ->> '$.preview', ''), ' ')
        FROM json_each(message.value, '$.files') AS file
    ) END,
    substr(day.name, 3, length(day.name) - length('.//2024-01-01.json')),
    json_extract(message.value, '$.user', '$.ts', '$.thread_ts', '$.reactions')
FROM fsdir('.') AS day, json_each(CAST(day.data AS TEXT)) AS message
WHERE day.name GLOB './*/*.json';
COMMIT;

SELECT max(id), sqlite_version() FROM messages_content;
