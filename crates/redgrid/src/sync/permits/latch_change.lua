-- Sets the count if there is none, or counts down. Message 1 says that the latch is closed, 0 that it is open.
-- KEYS: the latch. ARGV: PUBLISH or SPUBLISH, the channel, and the count to set, if any.
-- Reply: when setting, whether it did; otherwise the count that is left.
local count = count_in(KEYS[1], 'a latch')
if ARGV[3] then
  if count then
    return 0
  end
  redis.call('SET', KEYS[1], ARGV[3])
  announce(ARGV[1], ARGV[2], 1)
  return 1
elseif count and count > 1 then
  return redis.call('DECR', KEYS[1])
elseif count then
  redis.call('DEL', KEYS[1])
  announce(ARGV[1], ARGV[2], 0)
end
return 0
