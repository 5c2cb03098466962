-- Gives back the owner's permits, unless they have been reclaimed, and wakes waiters.
-- KEYS: the count, the held permits. ARGV: the owner, the permits, PUBLISH or SPUBLISH, the channel.
-- Reply: 1 if any was still held, else 0; then 0.
local returned = 0
for index = 1, tonumber(ARGV[2]) do
  returned = returned + redis.call('ZREM', KEYS[2], permit_id(ARGV[1], index))
end
if returned > 0 then
  announce(ARGV[3], ARGV[4], redis.call('INCRBY', KEYS[1], returned))
end
return { math.min(returned, 1), 0 }
