-- Whose session it is. One that is not the user's own came with a clone, or from a teammate: it can be searched and
-- read, but none of its usage counts, and `SessionFilter` leaves it out unless asked.
ALTER TABLE session ADD COLUMN own INTEGER NOT NULL DEFAULT 1;
ALTER TABLE session ADD COLUMN author TEXT NOT NULL DEFAULT '';  -- the other person's name, if it is known
