-- Sets a ring buffer's capacity, and drops the oldest elements that do not fit.
-- KEYS: the list, the capacity. ARGV: the capacity; NX to leave one that is set, else KEEPTTL.
-- Reply: 1 if it was set, else 0.
if not redis.call('SET', KEYS[2], ARGV[1], ARGV[2]) then
  return 0
end
redis.call('LTRIM', KEYS[1], '-' .. ARGV[1], '-1')
return 1
