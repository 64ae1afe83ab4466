-- A passage that is said again takes the vector that it already has.
CREATE INDEX talk_vector_by_digest ON talk_vector (digest);

-- Format 1 cut passages differently, and had none for plans, answers or commits. Its vectors serve until each chunk
-- has been embedded again.
DELETE FROM embedded_chunk;
