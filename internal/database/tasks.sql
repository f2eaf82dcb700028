-- A task is a message with the role 'task', so that its id, retention and erasure are
-- a message's. This is the rest of it, which goes when the message does.
CREATE TABLE tasks (
	scope TEXT NOT NULL,
	event INTEGER NOT NULL,
	state TEXT NOT NULL, -- JSON: the task, the policy's choices and how far it has got
	PRIMARY KEY (scope, event)
);
CREATE TRIGGER drop_task AFTER DELETE ON messages WHEN old.role = 'task' BEGIN
	DELETE FROM tasks WHERE scope = old.scope AND event = old.event;
END;
CREATE TRIGGER erase_task AFTER UPDATE OF erased ON messages WHEN new.erased AND new.role = 'task' BEGIN
	DELETE FROM tasks WHERE scope = new.scope AND event = new.event;
END;
