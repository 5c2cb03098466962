-- Reclaims what has expired, and perhaps changes the total.
-- KEYS: the count, the held permits. ARGV: PUBLISH or SPUBLISH, the channel, and perhaps the new total.
-- Reply: the free permits, the held permits.
local free = reclaim(KEYS[1], KEYS[2], ARGV[1], ARGV[2])
local held = redis.call('ZCARD', KEYS[2])
if ARGV[3] then
  free = redis.call('INCRBY', KEYS[1], ARGV[3] - held - free)
  if free > 0 then
    announce(ARGV[1], ARGV[2], free)
  end
end
return { free, held }
