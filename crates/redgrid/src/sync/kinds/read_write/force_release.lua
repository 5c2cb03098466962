-- Frees the lock if the given side has it. The readers' strings are left to expire.
-- KEYS: the lock, its turns, its stem. ARGV: PUBLISH or SPUBLISH, the channel, `read` or `write`.
-- Reply: 1 if that side had it, else 0.
if redis.call('HGET', KEYS[1], 'mode') ~= ARGV[3] then
  return 0
end
redis.call('DEL', KEYS[1])
wake_all(ARGV[1], ARGV[2])
return 1
