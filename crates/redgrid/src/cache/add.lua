-- Adds an entry that is a string or a hash field, by a command that leaves an existing one alone.
-- KEYS: the key. ARGV: SET or HSETNX, then that command's arguments after the key.
-- Reply: 1 if added, else 0.
local added = redis.call(ARGV[1], KEYS[1], unpack(ARGV, 2))
return (added and added ~= 0) and 1 or 0
