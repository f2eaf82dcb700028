-- Retention spares the messages that an entry comes from, so that their ids can still pin and erase it.
CREATE TABLE entries (
	scope   TEXT NOT NULL,
	id      INTEGER NOT NULL,
	sources TEXT NOT NULL, -- JSON: events
	entry   TEXT NOT NULL, -- JSON, with the text
	always  INTEGER NOT NULL DEFAULT 0,
	PRIMARY KEY (scope, id)
);
CREATE TRIGGER hold AFTER INSERT ON entries BEGIN
	UPDATE messages SET held = held + 1 WHERE scope = new.scope AND event IN (SELECT value FROM json_each(new.sources));
END;
CREATE TRIGGER let_go AFTER DELETE ON entries BEGIN
	UPDATE messages SET held = held - 1 WHERE scope = old.scope AND event IN (SELECT value FROM json_each(old.sources));
END;
CREATE TRIGGER hold_others AFTER UPDATE ON entries WHEN old.sources != new.sources BEGIN
	UPDATE messages SET held = held - 1 WHERE scope = old.scope AND event IN (SELECT value FROM json_each(old.sources));
	UPDATE messages SET held = held + 1 WHERE scope = new.scope AND event IN (SELECT value FROM json_each(new.sources));
END;

-- The entries that have left. They too hold their messages, until retention prunes them.
CREATE TABLE history (
	number   INTEGER PRIMARY KEY,
	scope    TEXT NOT NULL,
	left_at  INTEGER NOT NULL,
	cause    TEXT NOT NULL,
	id       TEXT NOT NULL,    -- of the entry's latest message
	by_id    TEXT NOT NULL,    -- of the message whose arrival removed it, or empty
	heir     INTEGER NOT NULL, -- the entry that took its place, or 0
	always   INTEGER NOT NULL,
	restored INTEGER NOT NULL,
	sources  TEXT NOT NULL,
	entry    TEXT NOT NULL
);
CREATE INDEX history_of_scope ON history (scope, by_id);
CREATE INDEX history_to_prune ON history (left_at);
CREATE TRIGGER hold_for_history AFTER INSERT ON history BEGIN
	UPDATE messages SET held = held + 1 WHERE scope = new.scope AND event IN (SELECT value FROM json_each(new.sources));
END;
CREATE TRIGGER let_go_of_history AFTER DELETE ON history BEGIN
	UPDATE messages SET held = held - 1 WHERE scope = old.scope AND event IN (SELECT value FROM json_each(old.sources));
END;
