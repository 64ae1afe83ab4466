-- Counted usage, summed by quarter of an hour: every time zone's day, and every price's hours, begin on one.
-- It holds no prices, so it stays true when they change.
CREATE TABLE spend (
    session INTEGER NOT NULL REFERENCES session ON DELETE CASCADE,
    model TEXT NOT NULL,
    first INTEGER NOT NULL,          -- the times of the first and the last response
    last INTEGER NOT NULL,
    least_context INTEGER NOT NULL,  -- the shortest and the longest prompt, which decide the price tier
    most_context INTEGER NOT NULL,
    responses INTEGER NOT NULL,
    input INTEGER NOT NULL,
    output INTEGER NOT NULL,
    cache_read INTEGER NOT NULL,
    cache_write INTEGER NOT NULL,
    cache_write_1h INTEGER NOT NULL,
    reported_cost REAL,              -- -1 if only some of the responses have one
    PRIMARY KEY (session, model, first)
) WITHOUT ROWID;

-- A session's totals are set whenever its usage, or which of it counts, has changed.
CREATE TRIGGER sum_spend AFTER UPDATE OF input ON session BEGIN
    DELETE FROM spend WHERE session = new.key;
    INSERT INTO spend
    SELECT session, model, min(time), max(time),
           min(input + cache_read + cache_write), max(input + cache_read + cache_write), count(*),
           sum(input), sum(output), sum(cache_read), sum(cache_write), sum(min(cache_write_1h, cache_write)),
           iif(count(reported_cost) IN (0, count(*)), sum(reported_cost), -1)
    FROM usage WHERE session = new.key AND counted GROUP BY model, time / 900000;
END;
