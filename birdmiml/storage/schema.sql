-- The results database: the model's output, without thresholds or verdicts.
-- A species is an index into the `species` setting; -1 is unknown.
-- A syllable's source is 0 for the lists, 1 for the network and 2 for both.

CREATE TABLE IF NOT EXISTS settings (name TEXT PRIMARY KEY, json TEXT NOT NULL);

CREATE TABLE IF NOT EXISTS recordings (
    id INTEGER PRIMARY KEY,
    file TEXT NOT NULL UNIQUE,
    status TEXT NOT NULL,
    reason TEXT NOT NULL,
    duration_s REAL NOT NULL,
    start_time TEXT,
    site TEXT NOT NULL,
    continuous INTEGER NOT NULL,
    band_hz REAL NOT NULL,
    channel TEXT NOT NULL,
    n_syllables INTEGER NOT NULL,
    lists TEXT NOT NULL,
    size INTEGER NOT NULL,
    modified_ns INTEGER NOT NULL,
    content TEXT NOT NULL,
    fingerprint TEXT NOT NULL,
    familiarity REAL,
    latitude REAL,
    longitude REAL,
    zone TEXT NOT NULL DEFAULT ''
);
CREATE INDEX IF NOT EXISTS recordings_by_content ON recordings (content);
CREATE INDEX IF NOT EXISTS recordings_by_site ON recordings (site);

-- The recordings that an unfinished run has yet to analyse. It has the columns of `recordings`.
CREATE TABLE IF NOT EXISTS pending_recordings AS SELECT * FROM recordings WHERE 0;
CREATE UNIQUE INDEX IF NOT EXISTS pending_by_file ON pending_recordings (file);

-- Blobs: a little-endian float32 score and an int8 presence state per species; a byte per window.
-- A blob of scores or states that is shorter than that is compressed with zlib.
CREATE TABLE IF NOT EXISTS summaries (
    recording INTEGER PRIMARY KEY, scores BLOB NOT NULL, present BLOB NOT NULL, silent BLOB NOT NULL
);

CREATE TABLE IF NOT EXISTS syllables (
    id INTEGER PRIMARY KEY,
    recording INTEGER NOT NULL,
    start_s REAL, end_s REAL, low_hz REAL, high_hz REAL,
    species INTEGER, score REAL, listed INTEGER, free_species INTEGER,
    top1 INTEGER, top2 INTEGER, top3 INTEGER, score1 REAL, score2 REAL, score3 REAL,
    sound_type INTEGER,
    outline BLOB,
    source INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX IF NOT EXISTS syllables_by_time ON syllables (recording, start_s);
-- Each syllable is in at most one of these three partial indexes, which keeps inserts fast.
CREATE INDEX IF NOT EXISTS named_syllables
    ON syllables (species, score) WHERE species >= 0;
CREATE INDEX IF NOT EXISTS unknown_syllables
    ON syllables (top1, score1) WHERE species < 0 AND top1 >= 0;
CREATE INDEX IF NOT EXISTS typed_syllables
    ON syllables (sound_type, score) WHERE sound_type >= 0;

-- Blocks of int8 search vectors of consecutive syllables; see storage/vectors.py.
CREATE TABLE IF NOT EXISTS vectors (
    first_syllable INTEGER PRIMARY KEY, recording INTEGER NOT NULL, data BLOB NOT NULL
);
CREATE INDEX IF NOT EXISTS vectors_by_recording ON vectors (recording);

-- One row for each species that is assigned to a syllable of a recording, present in it or listed.
CREATE TABLE IF NOT EXISTS findings (
    recording INTEGER NOT NULL,
    species INTEGER NOT NULL,
    site TEXT NOT NULL,
    score REAL NOT NULL,
    present INTEGER NOT NULL,
    listed INTEGER NOT NULL,
    n_syllables INTEGER NOT NULL,
    best_syllable INTEGER,
    best_score REAL NOT NULL,
    PRIMARY KEY (recording, species)
) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS findings_by_site ON findings (species, site, best_score);
CREATE INDEX IF NOT EXISTS disagreements
    ON findings (listed, score) WHERE listed + present = 1;
