-- Gives up a hold or a place in the queue, and wakes the head if the lock is free.
-- KEYS: the lock, the queue, the deadlines. ARGV: the owner, PUBLISH or SPUBLISH, the channels' stem.
-- Reply: 1 if the owner had the lock, else 0; then 0.
local held = redis.call('HDEL', KEYS[1], ARGV[1])
if held == 0 and redis.call('ZREM', KEYS[3], ARGV[1]) == 1 then
  redis.call('LREM', KEYS[2], 1, ARGV[1])
end
if held == 1 or redis.call('EXISTS', KEYS[1]) == 0 then
  wake_head(KEYS[2], KEYS[3], ARGV[2], ARGV[3])
end
return { held, 0 }
