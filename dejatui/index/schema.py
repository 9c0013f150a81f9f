"""The archive's tables."""

from dejatui.index.note_schema import NOTE_TABLES
from dejatui.index.reading_commands import MORE_THAN_READING
from dejatui.text.versions import RULES_VERSION

FORMAT = 1

COMMAND_CAP = 1000
"""The `commands` table is for listing. A script pasted into a command stays whole in its message."""

SCHEMA = f"""
CREATE TABLE meta (key TEXT PRIMARY KEY, value) WITHOUT ROWID;
INSERT INTO meta VALUES ('archive_id', lower(hex(randomblob(8)))), ('fingerprint_key', randomblob(32));
INSERT INTO meta VALUES ('rules', '{RULES_VERSION}|on|||');

CREATE TABLE sessions (
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    id TEXT NOT NULL UNIQUE,
    harness TEXT NOT NULL,
    session_id TEXT NOT NULL,
    path TEXT NOT NULL DEFAULT '',
    archived INTEGER NOT NULL DEFAULT 0,
    cwd TEXT,
    project TEXT NOT NULL DEFAULT '',
    project_path TEXT NOT NULL DEFAULT '',
    branch TEXT,
    model TEXT,
    subagent INTEGER NOT NULL DEFAULT 0,
    parent_id TEXT,
    lineage TEXT,
    deja_id TEXT,
    generation INTEGER NOT NULL DEFAULT 0,
    own_title TEXT,  -- given by the user
    side_title TEXT,  -- kept by the agent outside the transcript
    given_title TEXT,  -- written by the agent in the transcript
    opening TEXT NOT NULL DEFAULT '',  -- the prompt that serves as a title otherwise
    opening_rank INTEGER NOT NULL DEFAULT 0,
    started INTEGER NOT NULL DEFAULT 0,
    updated INTEGER NOT NULL DEFAULT 0,
    dated INTEGER NOT NULL DEFAULT 0,  -- 0 when the two times are the file's
    messages INTEGER NOT NULL DEFAULT 0,
    replayed INTEGER NOT NULL DEFAULT 0,
    replies INTEGER NOT NULL DEFAULT 0,
    withdrawn INTEGER NOT NULL DEFAULT 0,
    characters INTEGER NOT NULL DEFAULT 0,
    secrets INTEGER NOT NULL DEFAULT 0,
    junk INTEGER NOT NULL DEFAULT 0,
    pinned INTEGER NOT NULL DEFAULT 0,
    pinned_at INTEGER NOT NULL DEFAULT 0,  -- when the user last set or cleared it; the later wins
    titled_at INTEGER NOT NULL DEFAULT 0,
    machine TEXT,  -- the name of the machine that it was imported from; null for our own
    origin_project TEXT,  -- its project's path there, where `project_path` is the counterpart here
    remote TEXT  -- a hash of that project's git remote
);
CREATE INDEX sessions_by_agent_id ON sessions (session_id);
CREATE INDEX sessions_by_deja_id ON sessions (deja_id) WHERE deja_id IS NOT NULL;
CREATE INDEX sessions_by_parent ON sessions (parent_id) WHERE parent_id IS NOT NULL;
CREATE INDEX sessions_by_place ON sessions (project_path, cwd, harness, origin_project);
CREATE INDEX imported_sessions ON sessions (origin_project, remote, machine) WHERE machine IS NOT NULL;
CREATE INDEX forks ON sessions (harness) WHERE replayed > 0;
CREATE INDEX pinned_sessions ON sessions (updated) WHERE pinned;
CREATE INDEX sessions_by_time ON sessions (updated, subagent, junk, messages, withdrawn);

-- A row for each transcript on disk: what it looked like, and how far it was read.
CREATE TABLE sources (
    locator BLOB PRIMARY KEY,
    stamp INTEGER NOT NULL,
    version INTEGER NOT NULL,
    session INTEGER,
    shadowed_by INTEGER,  -- the session that is stored from another copy of this one
    skipped INTEGER NOT NULL,
    error TEXT
) WITHOUT ROWID;
CREATE INDEX sources_by_session ON sources (session);
CREATE INDEX shadowed_sources ON sources (shadowed_by) WHERE shadowed_by IS NOT NULL;
CREATE INDEX failed_sources ON sources (error) WHERE error IS NOT NULL;
CREATE TABLE cursors (locator BLOB PRIMARY KEY, version INTEGER NOT NULL, cursor BLOB NOT NULL);
-- Transcripts of forgotten and excluded sessions, by a hash of the locator, so that they are not read again.
CREATE TABLE withheld (name TEXT PRIMARY KEY, stamp INTEGER NOT NULL, key TEXT NOT NULL) WITHOUT ROWID;

CREATE TABLE blocks (session INTEGER NOT NULL, first INTEGER NOT NULL, data BLOB NOT NULL);
CREATE UNIQUE INDEX blocks_by_place ON blocks (session, first);

CREATE TABLE files (number INTEGER PRIMARY KEY, path TEXT NOT NULL UNIQUE);
CREATE TABLE file_events (
    session INTEGER NOT NULL,
    message INTEGER NOT NULL,
    ordinal INTEGER NOT NULL,
    file INTEGER NOT NULL,
    action TEXT NOT NULL,
    added INTEGER NOT NULL,
    removed INTEGER NOT NULL,
    moved_to INTEGER,
    time INTEGER,
    replayed INTEGER NOT NULL,
    result INTEGER,  -- the position of the call's result, once there is one
    ok INTEGER,
    PRIMARY KEY (session, message, ordinal)
) WITHOUT ROWID;
-- It holds whole rows, since one file's are otherwise on as many pages as it has sessions.
CREATE INDEX file_events_by_file ON file_events (
    file, session, message, ordinal, action, added, removed, moved_to, time, replayed, result, ok
);
CREATE INDEX moving_patches ON file_events (moved_to) WHERE moved_to IS NOT NULL;

CREATE TABLE commands (
    session INTEGER NOT NULL,
    message INTEGER NOT NULL,
    text TEXT NOT NULL,
    time INTEGER,
    replayed INTEGER NOT NULL,
    result INTEGER,
    ok INTEGER,
    exit_code INTEGER,
    PRIMARY KEY (session, message)
) WITHOUT ROWID;

CREATE INDEX moving_commands ON commands (ok) WHERE instr(text, 'mv ');
-- For `how`, which would otherwise read and sort every command.
CREATE INDEX successes ON commands (
    text, iif(replayed, session << 32 | message, 0), time, replayed, result, ok
) WHERE ok AND {MORE_THAN_READING};

CREATE TABLE tokens (
    session INTEGER NOT NULL,
    model TEXT NOT NULL,
    input INTEGER NOT NULL,
    output INTEGER NOT NULL,
    cache_read INTEGER NOT NULL,
    cache_write INTEGER NOT NULL,
    PRIMARY KEY (session, model)
) WITHOUT ROWID;

CREATE TABLE secrets (
    session INTEGER NOT NULL,
    message INTEGER NOT NULL,
    start INTEGER,  -- of the marker in the message's text; null when it stands elsewhere in the message
    kind TEXT NOT NULL,
    fingerprint TEXT NOT NULL,
    time INTEGER
);
CREATE INDEX secrets_by_place ON secrets (session, message);
CREATE INDEX secrets_by_value ON secrets (fingerprint);
CREATE TABLE leak_states (fingerprint TEXT PRIMARY KEY, state TEXT NOT NULL) WITHOUT ROWID;

-- The state in which a session was last offered to other machines, or taken from one.
CREATE TABLE editions (
    session INTEGER PRIMARY KEY,
    origin TEXT NOT NULL,  -- the id of the machine that recorded it
    name TEXT NOT NULL,  -- the session's id there
    version INTEGER NOT NULL,  -- given by the origin, and higher after each change
    length INTEGER NOT NULL,  -- withdrawn and live messages
    digest TEXT NOT NULL,  -- of those messages
    description TEXT NOT NULL,  -- a hash of all else that the origin says of it
    checked INTEGER NOT NULL  -- 0 once the session may have changed
);
CREATE INDEX editions_by_name ON editions (name, origin);
CREATE TRIGGER outdate_edition AFTER UPDATE ON sessions BEGIN
    UPDATE editions SET checked = 0 WHERE session = new.number AND checked;
END;
-- Batch files that were found sound, by a hash of the path, with where their records start.
CREATE TABLE batches (name TEXT PRIMARY KEY, stamp INTEGER NOT NULL, offsets BLOB);  -- null for deja's
CREATE TRIGGER drop_edition AFTER DELETE ON sessions BEGIN
    DELETE FROM editions WHERE session = old.number;
    DELETE FROM batches WHERE offsets IS NULL AND old.machine IS NOT NULL;
END;
-- The folders and hosts that hold a copy of a session, by its `id`.
CREATE TABLE copies (id TEXT NOT NULL, place TEXT NOT NULL, PRIMARY KEY (id, place)) WITHOUT ROWID;

-- What the term index has yet to follow. The last row that it did follow is kept.
CREATE TABLE changes (
    revision INTEGER PRIMARY KEY,
    session INTEGER NOT NULL,
    first INTEGER NOT NULL,
    replaced INTEGER NOT NULL,
    retitled INTEGER NOT NULL
);
INSERT INTO changes VALUES (0, 0, 0, 0, 0);

{NOTE_TABLES}
PRAGMA user_version = {FORMAT};
"""

TITLE_GIVEN = "coalesce(own_title, side_title, given_title)"
"""A session's title, if anyone gave it one."""
