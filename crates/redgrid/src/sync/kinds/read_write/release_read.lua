-- Ends a read hold. If no live reader is left, the lock goes and a writer is woken.
-- KEYS: the lock, its turns, its stem. ARGV: the owner, PUBLISH or SPUBLISH, the channel.
-- Reply: 1 if the owner was a reader, else 0; then 0.
local held = redis.call('HDEL', KEYS[1], ARGV[1])
if held == 1 then
  redis.call('DEL', lease_key(KEYS[3], ARGV[1]))
  if not live_reader(KEYS[1], KEYS[3]) then
    announce(ARGV[2], ARGV[3], 0)
  end
end
return { held, 0 }
