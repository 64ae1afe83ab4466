ALTER TABLE usage ADD COLUMN tier TEXT NOT NULL DEFAULT '';  -- such as fast, priority, flex or batch; empty: standard
ALTER TABLE usage ADD COLUMN web_searches INTEGER NOT NULL DEFAULT 0;

-- `spend` (see 001-spend.sql) keeps tiers apart, which changes its key.
DROP TRIGGER sum_spend;
ALTER TABLE spend RENAME TO spend_without_tiers;

CREATE TABLE spend (
    session INTEGER NOT NULL REFERENCES session ON DELETE CASCADE,
    model TEXT NOT NULL,
    first INTEGER NOT NULL,          -- the times of the first and the last response
    last INTEGER NOT NULL,
    least_context INTEGER NOT NULL,  -- the shortest and the longest prompt, since long ones may pay more
    most_context INTEGER NOT NULL,
    responses INTEGER NOT NULL,
    input INTEGER NOT NULL,
    output INTEGER NOT NULL,
    cache_read INTEGER NOT NULL,
    cache_write INTEGER NOT NULL,
    cache_write_1h INTEGER NOT NULL,
    reported_cost REAL,              -- -1 if only some of the responses have one
    tier TEXT NOT NULL,
    web_searches INTEGER NOT NULL,
    PRIMARY KEY (session, model, first, tier)
) WITHOUT ROWID;

INSERT INTO spend
SELECT session, model, first, last, least_context, most_context, responses,
       input, output, cache_read, cache_write, cache_write_1h, reported_cost, '', 0
FROM spend_without_tiers;
DROP TABLE spend_without_tiers;

-- A session's totals are set whenever its usage, or which of it counts, has changed.
CREATE TRIGGER sum_spend AFTER UPDATE OF input ON session BEGIN
    DELETE FROM spend WHERE session = new.key;
    INSERT INTO spend
    SELECT session, model, min(time), max(time),
           min(input + cache_read + cache_write), max(input + cache_read + cache_write), count(*),
           sum(input), sum(output), sum(cache_read), sum(cache_write), sum(min(cache_write_1h, cache_write)),
           iif(count(reported_cost) IN (0, count(*)), sum(reported_cost), -1), tier, sum(web_searches)
    FROM usage WHERE session = new.key AND counted GROUP BY model, tier, time / 900000;
END;
