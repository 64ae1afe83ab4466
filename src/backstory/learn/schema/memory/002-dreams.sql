-- Why a dream failed. It is about this machine's model, so it is not synced.
ALTER TABLE dream ADD COLUMN error TEXT NOT NULL DEFAULT '';
