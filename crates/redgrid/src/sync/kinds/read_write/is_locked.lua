-- Tells whether one side has the lock. Java's writer may be a reader as well.
-- KEYS: the lock, its turns, its stem. ARGV: `read` or `write`.
-- Reply: 1 or 0.
local mode = redis.call('HGET', KEYS[1], 'mode')
return (mode == ARGV[1] or (mode == 'write' and redis.call('HLEN', KEYS[1]) > 2)) and 1 or 0
