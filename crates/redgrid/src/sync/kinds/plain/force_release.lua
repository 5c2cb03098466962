-- Frees a lock whoever has it, and wakes its waiters. A key of another type is an error, and stays.
-- KEYS: the lock. ARGV: PUBLISH or SPUBLISH, the channel.
-- Reply: 1 if it was held, else 0.
if redis.call('HLEN', KEYS[1]) == 0 then
  return 0
end
redis.call('DEL', KEYS[1])
announce(ARGV[1], ARGV[2], 0)
return 1
