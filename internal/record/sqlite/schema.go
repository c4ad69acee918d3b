package sqlite

// migrations[n] takes the schema from version n to n+1. Released entries never change.
var migrations = []string{`
	CREATE TABLE sessions (
		id      INTEGER PRIMARY KEY AUTOINCREMENT,
		key     TEXT NOT NULL UNIQUE,
		seq     INTEGER NOT NULL,
		updated INTEGER NOT NULL
	) STRICT;
	CREATE TABLE events (
		session INTEGER NOT NULL,
		seq     INTEGER NOT NULL,
		ts      INTEGER NOT NULL,
		type    TEXT NOT NULL,
		data    TEXT NOT NULL,
		UNIQUE (session, seq)
	) STRICT;
	CREATE TRIGGER events_never_change BEFORE UPDATE ON events
	BEGIN SELECT RAISE(ABORT, 'the record is append-only'); END;
	CREATE TRIGGER events_go_with_their_session BEFORE DELETE ON events
	WHEN EXISTS (SELECT 1 FROM sessions WHERE id = OLD.session)
	BEGIN SELECT RAISE(ABORT, 'the record is append-only'); END;
	CREATE TRIGGER sessions_go_whole AFTER DELETE ON sessions
	BEGIN DELETE FROM events WHERE session = OLD.id; END;
`, `
	CREATE TABLE summaries (
		session    INTEGER PRIMARY KEY,
		id         TEXT NOT NULL,
		sender     TEXT NOT NULL,
		parent     TEXT NOT NULL,
		root       TEXT NOT NULL,
		agent      TEXT NOT NULL,
		verdict    TEXT NOT NULL DEFAULT '',
		stop       TEXT NOT NULL DEFAULT '',
		unreported INTEGER NOT NULL DEFAULT 0,
		question   TEXT NOT NULL DEFAULT ''
	) STRICT;
	CREATE INDEX summaries_by_parent ON summaries (parent) WHERE parent <> '';
	CREATE TRIGGER summaries_go_with_their_session AFTER DELETE ON sessions
	BEGIN DELETE FROM summaries WHERE session = OLD.id; END;

	-- An insert into this view folds one event into its session's summary.
	CREATE VIEW summarise (session, type, data) AS SELECT 0, '', '';
	CREATE TRIGGER summarise_event INSTEAD OF INSERT ON summarise WHEN json_valid(NEW.data) BEGIN
		INSERT INTO summaries (session, id, sender, parent, root, agent)
		SELECT NEW.session, ifnull(NEW.data ->> 'sessionId', ''), ifnull(NEW.data ->> 'sender', ''),
			ifnull(NEW.data ->> 'parent', ''), ifnull(NEW.data ->> 'root', ''), ifnull(NEW.data ->> 'agent', '')
		WHERE NEW.type = 'session.started' ON CONFLICT DO NOTHING;
		UPDATE summaries SET agent = ifnull(NEW.data ->> 'agent', ''), verdict = '', stop = '',
			question = coalesce(NEW.data ->> 'follows', NEW.data ->> 'question', '')
		WHERE NEW.type = 'turn.started' AND session = NEW.session;
		UPDATE summaries SET verdict = ifnull(NEW.data ->> 'verdict', ''), stop = ifnull(NEW.data ->> 'stop', '')
		WHERE NEW.type = 'turn.ended' AND session = NEW.session;
		UPDATE summaries SET unreported = unreported + iif(NEW.type = 'child.spawned', 1, -1)
		WHERE NEW.type IN ('child.spawned', 'child.reported') AND session = NEW.session;
	END;
	INSERT INTO summarise SELECT session, type, data FROM events WHERE type IN ` + summarised + ` ORDER BY session, seq;

	-- A trigger also keeps up with a process of format 1 that had the file open before it was migrated.
	CREATE TRIGGER events_are_summarised AFTER INSERT ON events WHEN NEW.type IN ` + summarised + `
	BEGIN INSERT INTO summarise VALUES (NEW.session, NEW.type, NEW.data); END;
`, `
	-- A summary points to its question, which may be long.
	DROP TRIGGER events_are_summarised;
	DROP VIEW summarise;
	ALTER TABLE summaries DROP COLUMN question;
	ALTER TABLE summaries ADD COLUMN asked INTEGER;
	UPDATE summaries SET asked = (SELECT max(seq) FROM events WHERE session = summaries.session AND type = 'turn.started');
	CREATE TRIGGER events_are_summarised AFTER INSERT ON events WHEN NEW.type IN ` + summarised + ` AND json_valid(NEW.data) BEGIN
		INSERT INTO summaries (session, id, sender, parent, root, agent)
		SELECT NEW.session, ifnull(NEW.data ->> 'sessionId', ''), ifnull(NEW.data ->> 'sender', ''),
			ifnull(NEW.data ->> 'parent', ''), ifnull(NEW.data ->> 'root', ''), ifnull(NEW.data ->> 'agent', '')
		WHERE NEW.type = 'session.started' ON CONFLICT DO NOTHING;
		UPDATE summaries SET agent = ifnull(NEW.data ->> 'agent', ''), verdict = '', stop = '', asked = NEW.seq
		WHERE NEW.type = 'turn.started' AND session = NEW.session;
		UPDATE summaries SET verdict = ifnull(NEW.data ->> 'verdict', ''), stop = ifnull(NEW.data ->> 'stop', '')
		WHERE NEW.type = 'turn.ended' AND session = NEW.session;
		UPDATE summaries SET unreported = unreported + iif(NEW.type = 'child.spawned', 1, -1)
		WHERE NEW.type IN ('child.spawned', 'child.reported') AND session = NEW.session;
	END;
`, `
	ALTER TABLE sessions ADD COLUMN sender TEXT NOT NULL DEFAULT '';
	UPDATE sessions SET sender = m.sender FROM summaries m WHERE m.session = sessions.id AND m.sender <> '';
	CREATE TRIGGER sessions_have_their_sender AFTER INSERT ON summaries WHEN NEW.sender <> ''
	BEGIN UPDATE sessions SET sender = NEW.sender WHERE id = NEW.session; END;
	CREATE INDEX sessions_by_time ON sessions (updated);
	CREATE INDEX sessions_by_sender ON sessions (sender, updated) WHERE sender <> '';
	CREATE INDEX summaries_by_id ON summaries (id);
	CREATE INDEX summaries_unreported ON summaries (session) WHERE unreported > 0;

	-- A row's id is its session's, followed by 24 bits for its event's number.
	CREATE VIRTUAL TABLE texts USING fts5(terms, content='', contentless_delete=1, detail=none, tokenize=ascii);
	INSERT INTO texts (rowid, terms) SELECT (id << 24) + events.seq, terms_of(key, type, data) FROM sessions JOIN events ON session = id
	WHERE type IN ('session.started', 'turn.started', 'turn.ended') AND events.seq < 1 << 24 ORDER BY 1;
	CREATE TRIGGER texts_go_with_their_session AFTER DELETE ON sessions
	BEGIN DELETE FROM texts WHERE rowid >= OLD.id << 24 AND rowid < (OLD.id + 1) << 24; END;
`}

// summarised is part of migrations 2 and 3.
const summarised = `('session.started', 'turn.started', 'turn.ended', 'child.spawned', 'child.reported')`
