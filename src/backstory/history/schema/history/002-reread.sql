-- Format 1 gave some messages to the wrong speaker, and knew nothing of tiers, advisors or web searches.
-- The next index reads again, from its start, every log that still exists.
UPDATE log SET stamp = '', cursor = NULL
WHERE key NOT IN (SELECT log FROM session WHERE log IS NOT NULL GROUP BY log HAVING min(offloaded));

-- Reading would bring offloaded text back. A log that is marked as a copy is read again when its session is restored.
UPDATE log SET cursor = NULL, passed_over = json_patch(passed_over, waiting.sessions)
FROM (SELECT log, json_group_object(id, 'copy') AS sessions FROM session GROUP BY log HAVING min(offloaded)) AS waiting
WHERE log.key = waiting.log;
