-- Format 2, with entries.sql. Times ending in _at are Unix milliseconds on the server's clock;
-- the others are RFC 3339, with the offset that the client gave.

CREATE TABLE settings (name TEXT PRIMARY KEY, value BLOB NOT NULL);

CREATE TABLE scopes (
	scope     TEXT PRIMARY KEY,
	bookmark  BLOB NOT NULL,    -- the agent's state, less entries and word counts
	events    INTEGER NOT NULL,
	session   INTEGER NOT NULL,
	last_time TEXT NOT NULL,
	recalls   INTEGER NOT NULL,
	pinned    INTEGER NOT NULL  -- tokens
);

-- The transcript. An erased message keeps its id, so that a retry cannot bring it back.
CREATE TABLE messages (
	scope      TEXT NOT NULL,
	event      INTEGER NOT NULL, -- from 1
	id         TEXT NOT NULL,
	role       TEXT NOT NULL,
	time       TEXT NOT NULL,
	session    INTEGER NOT NULL,
	arrived_at INTEGER NOT NULL,
	held       INTEGER NOT NULL DEFAULT 0, -- by how many entries, past or present
	erased     INTEGER NOT NULL DEFAULT 0,
	decisions  TEXT NOT NULL,    -- JSON: what its arrival led to
	draft      TEXT,             -- JSON: how it arrived, under a policy that searches the transcript
	text       TEXT NOT NULL,
	for_writer INTEGER NOT NULL DEFAULT 0, -- it arrived under a policy with a writer
	metadata   TEXT NOT NULL DEFAULT '',   -- JSON, unless empty
	expires    TEXT,
	UNIQUE (scope, event),
	UNIQUE (scope, id)
);
CREATE INDEX messages_to_prune ON messages (arrived_at) WHERE NOT held;

-- Hashed word counts are a checkpoint, and the words of each message since.
CREATE TABLE counts (scope TEXT PRIMARY KEY, counts BLOB NOT NULL);
CREATE TABLE words (
	scope TEXT NOT NULL,
	event INTEGER NOT NULL,
	terms BLOB NOT NULL, -- 32-bit hashes, little-endian
	PRIMARY KEY (scope, event)
) WITHOUT ROWID;

-- The log of recalls. Erasing leaves a row with no query or trace.
CREATE TABLE recalls (
	scope       TEXT NOT NULL,
	number      INTEGER NOT NULL, -- from 1
	id          TEXT NOT NULL,
	after_event INTEGER NOT NULL,
	asked_at    INTEGER NOT NULL,
	policy      TEXT NOT NULL,
	spent       INTEGER NOT NULL, -- tokens paid for searching the transcript
	erased      INTEGER NOT NULL DEFAULT 0,
	shown       TEXT NOT NULL,    -- JSON
	offered     TEXT NOT NULL,    -- JSON: the events that the hits came from
	feedback    TEXT NOT NULL,    -- JSON
	query       TEXT NOT NULL,
	trace       BLOB,             -- gzipped JSON, with exploration on
	UNIQUE (scope, number)
);
CREATE INDEX recalls_to_prune ON recalls (asked_at);

CREATE TABLE tools (
	scope       TEXT NOT NULL,
	name        TEXT NOT NULL,
	language    TEXT NOT NULL,
	description TEXT NOT NULL,
	code        BLOB NOT NULL,
	PRIMARY KEY (scope, name)
);
