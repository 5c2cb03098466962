-- Removes from a key of a multimap, and removes the key once it has no values.
-- KEYS: the hash, the key's values. ARGV: the key; then a command on the values, without their key.
-- Reply: the command's.
local reply = redis.call(ARGV[2], KEYS[2], unpack(ARGV, 3))
if ARGV[2] == 'SMEMBERS' or ARGV[2] == 'LRANGE' then
  redis.call('UNLINK', KEYS[2])
end
if redis.call('EXISTS', KEYS[2]) == 0 then
  redis.call('HDEL', KEYS[1], ARGV[1])
end
return reply
