-- Sets options of a map cache.
-- KEYS: the cache's. ARGV: HSET, or HSETNX to leave them alone if the first is set; then names and values.
-- Reply: 1 if they were set, else 0.
if ARGV[1] == 'HSETNX' and redis.call('HEXISTS', KEYS[5], ARGV[2]) == 1 then
  return 0
end
redis.call('HSET', KEYS[5], unpack(ARGV, 2))
inherit_expiry(KEYS[5], KEYS[1])
return 1
