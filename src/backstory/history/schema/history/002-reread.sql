-- Format 1 gave some messages to the wrong speaker, and knew nothing of tiers, advisors or web searches.
-- The next index reads again, from its start, every log that still exists.
UPDATE log SET stamp = '', cursor = NULL;
