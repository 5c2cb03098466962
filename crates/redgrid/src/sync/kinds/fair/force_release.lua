-- Frees a fair lock whoever has it, and wakes the head of its queue.
-- KEYS: the lock, the queue, the deadlines. ARGV: PUBLISH or SPUBLISH, the channels' stem.
-- Reply: 1 if it was held, else 0.
local held = redis.call('HLEN', KEYS[1]) > 0 and redis.call('DEL', KEYS[1]) or 0
wake_head(KEYS[2], KEYS[3], ARGV[1], ARGV[2])
return held
