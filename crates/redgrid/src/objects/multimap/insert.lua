-- Adds values to a key of a multimap.
-- KEYS: the hash, the key's values. ARGV: the key; SADD or RPUSH; `add` or `replace`; the values.
-- Reply: how many were added.
local replaces = ARGV[3] == 'replace'
if replaces then
  redis.call('UNLINK', KEYS[2])
  if #ARGV == 3 then
    redis.call('HDEL', KEYS[1], ARGV[1])
  end
end
if #ARGV == 3 then
  return 0
end
local is_new = redis.call('HSETNX', KEYS[1], ARGV[1], KEYS[2]:sub(-22)) == 1 or replaces
local added = 0
for first = 4, #ARGV, 1000 do
  added = added + redis.call(ARGV[2], KEYS[2], unpack(ARGV, first, math.min(first + 999, #ARGV)))
end
if is_new then
  inherit_expiry(KEYS[2], KEYS[1])
end
return ARGV[2] == 'SADD' and added or #ARGV - 3
