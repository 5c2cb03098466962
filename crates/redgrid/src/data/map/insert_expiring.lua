-- Sets a field and its time to live.
-- KEYS: the hash. ARGV: the field, the value, the time to live in ms.
-- Reply: 1 if the field is new, else 0.
-- A server without field expiry fails here, before anything is written.
redis.call('HPTTL', KEYS[1], 'FIELDS', 1, ARGV[1])
local new = redis.call('HSET', KEYS[1], ARGV[1], ARGV[2])
redis.call('HPEXPIRE', KEYS[1], ARGV[3], 'FIELDS', 1, ARGV[1])
return new
