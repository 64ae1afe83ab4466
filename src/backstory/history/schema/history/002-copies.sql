-- The sessions whose second copy is to be written or removed (see copies.py).
CREATE TABLE copy_due (agent TEXT NOT NULL, id TEXT NOT NULL, PRIMARY KEY (agent, id)) WITHOUT ROWID;

CREATE TRIGGER copy_changed_session AFTER UPDATE ON session
WHEN new.log IS NULL OR old.log IS NULL OR new.merged OR old.merged BEGIN
    INSERT INTO copy_due (agent, id) VALUES (new.agent, new.id) ON CONFLICT DO NOTHING;
END;

CREATE TRIGGER copy_removed_session AFTER DELETE ON session BEGIN
    INSERT INTO copy_due (agent, id) VALUES (old.agent, old.id) ON CONFLICT DO NOTHING;
END;
