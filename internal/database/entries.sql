-- Retention spares the messages that an entry comes from, so that their ids can still pin and erase it.
CREATE TABLE entries (
	scope   TEXT NOT NULL,
	id      INTEGER NOT NULL,
	sources TEXT NOT NULL, -- JSON: events
	entry   TEXT NOT NULL, -- JSON, with the text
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
