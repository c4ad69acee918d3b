package postgres

// migrations[n] takes the schema from version n to n+1. Released entries never change.
var migrations = []string{`
	CREATE TABLE spoor_sessions (
		id         bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
		key        text COLLATE "C" NOT NULL UNIQUE,
		seq        bigint NOT NULL,
		updated    bigint NOT NULL,
		uuid       text NOT NULL,
		sender     text NOT NULL,
		parent     text NOT NULL,
		root       text NOT NULL,
		agent      text NOT NULL DEFAULT '',
		question   text NOT NULL DEFAULT '',
		verdict    text NOT NULL DEFAULT '',
		stop       text NOT NULL DEFAULT '',
		unreported integer NOT NULL DEFAULT 0
	);
	CREATE INDEX ON spoor_sessions (updated, id);
	CREATE INDEX ON spoor_sessions (sender, updated, id);
	CREATE INDEX ON spoor_sessions (parent);
	CREATE INDEX ON spoor_sessions USING hash (uuid);
	CREATE INDEX ON spoor_sessions (id) WHERE unreported > 0;

	-- A body is bytes, since a bundle has to give back exactly what was written.
	CREATE TABLE spoor_events (
		session bigint NOT NULL REFERENCES spoor_sessions ON DELETE CASCADE,
		seq     bigint NOT NULL,
		ts      bigint NOT NULL,
		type    text NOT NULL,
		data    bytea NOT NULL,
		PRIMARY KEY (session, seq)
	);
	CREATE FUNCTION spoor_refuse() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE 'the record is append-only'; END $$;
	CREATE TRIGGER append_only BEFORE UPDATE OR DELETE ON spoor_events
	FOR EACH ROW WHEN (pg_trigger_depth() = 0) EXECUTE FUNCTION spoor_refuse();

	CREATE TABLE spoor_texts (session bigint NOT NULL REFERENCES spoor_sessions ON DELETE CASCADE, terms tsvector NOT NULL);
	CREATE INDEX ON spoor_texts (session);
	CREATE INDEX ON spoor_texts USING gin (terms) WITH (gin_pending_list_limit = 256);

	CREATE TABLE spoor_values (name text COLLATE "C" PRIMARY KEY, value bytea NOT NULL);

	-- A process holds the advisory lock on its number for as long as it is connected.
	CREATE FUNCTION spoor_alive(process bigint) RETURNS boolean LANGUAGE sql AS $$ SELECT NOT pg_try_advisory_xact_lock_shared(process) $$;

	-- Claims and messages end with their process, so they cost no flush.
	CREATE UNLOGGED TABLE spoor_claims (
		id      bigint PRIMARY KEY,
		process bigint NOT NULL,
		kind    text NOT NULL,
		key     text NOT NULL,
		sender  text NOT NULL,
		note    bytea NOT NULL
	);
	CREATE UNIQUE INDEX ON spoor_claims (kind, key) WHERE kind IN ('lease', 'value');
	CREATE INDEX ON spoor_claims (key);
	CREATE INDEX ON spoor_claims (sender);
	CREATE UNLOGGED TABLE spoor_messages (
		id        bigint GENERATED ALWAYS AS IDENTITY,
		recipient bigint NOT NULL,
		origin    bigint NOT NULL,
		stream    bigint NOT NULL,
		lease     bigint NOT NULL,
		body      bytea,
		PRIMARY KEY (recipient, id)
	);

	CREATE FUNCTION spoor_claim(id_ bigint, process_ bigint, kind_ text, key_ text, sender_ text, note_ bytea, per_sender integer, per_key integer)
	RETURNS boolean LANGUAGE plpgsql AS $$ BEGIN
		IF kind_ <> 'place' THEN
			DELETE FROM spoor_claims WHERE key = key_ AND kind = kind_ AND NOT spoor_alive(process);
		ELSE
			PERFORM pg_advisory_xact_lock(1399877490, hashtext(sender_));
			IF sender_ <> '' AND per_sender <= (SELECT count(*) FROM spoor_claims WHERE sender = sender_ AND spoor_alive(process))
				OR key_ <> '' AND per_key <= (SELECT count(*) FROM spoor_claims WHERE key = key_ AND kind = kind_ AND spoor_alive(process))
			THEN RETURN false; END IF;
		END IF;
		INSERT INTO spoor_claims VALUES (id_, process_, kind_, key_, sender_, note_) ON CONFLICT DO NOTHING;
		RETURN FOUND;
	END $$;

	-- The lock on its row keeps a lease from being taken over until this transaction has ended.
	CREATE FUNCTION spoor_holds(claim bigint) RETURNS boolean LANGUAGE plpgsql AS $$ BEGIN
		PERFORM FROM spoor_claims WHERE id = claim AND spoor_alive(process) FOR SHARE;
		RETURN FOUND;
	END $$;

	CREATE FUNCTION spoor_append(claim bigint, key_ text, after bigint, times bigint[], types text[], bodies bytea[], terms_ text[], change jsonb)
	RETURNS text LANGUAGE plpgsql AS $$ DECLARE session_ bigint; BEGIN
		IF NOT spoor_holds(claim) THEN RETURN 'lost'; END IF;
		IF after = 0 THEN
			INSERT INTO spoor_sessions (key, seq, updated, uuid, sender, parent, root)
			VALUES (key_, 0, 0, change ->> 'uuid', change ->> 'sender', change ->> 'parent', change ->> 'root') ON CONFLICT DO NOTHING;
		END IF;
		UPDATE spoor_sessions SET seq = after + cardinality(times), updated = times[cardinality(times)],
			agent = coalesce(change ->> 'agent', agent), question = coalesce(change ->> 'question', question),
			verdict = coalesce(change ->> 'verdict', verdict), stop = coalesce(change ->> 'stop', stop),
			unreported = unreported + (change ->> 'unreported')::integer
		WHERE key = key_ AND seq = after RETURNING id INTO session_;
		IF NOT FOUND THEN RETURN 'conflict'; END IF;
		INSERT INTO spoor_events SELECT session_, after + n, ts, type, data FROM unnest(times, types, bodies) WITH ORDINALITY AS e (ts, type, data, n);
		INSERT INTO spoor_texts SELECT session_, array_to_tsvector(terms_) WHERE cardinality(terms_) > 0;
		PERFORM pg_notify('spoor', 's' || key_);
		RETURN '';
	END $$;
`}
