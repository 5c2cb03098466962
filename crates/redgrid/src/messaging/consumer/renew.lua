-- Resets the idle time of each entry that the consumer still has, without counting a delivery.
-- KEYS: the stream. ARGV: the group, the consumer, then the entries' ids.
-- Reply: the ids of those that are not the consumer's.
local lost = {}
for i = 3, #ARGV do
  if redis.call('XPENDING', KEYS[1], ARGV[1], ARGV[i], ARGV[i], 1, ARGV[2])[1] then
    redis.call('XCLAIM', KEYS[1], ARGV[1], ARGV[2], 0, ARGV[i], 'JUSTID')
  else
    lost[#lost + 1] = ARGV[i]
  end
end
return lost
