-- Ends a claim, and discards its element or returns it to the queue.
-- KEYS: the queue, the claims' deadlines, the claims' elements. ARGV: the owner; LPUSH, RPUSH, or none to discard.
-- Reply: 1 if the owner had the claim, else 0; then 0, for the waiters woken by a message.
local element = redis.call('HGET', KEYS[3], ARGV[1])
if not element then
  return {0, 0}
end
if ARGV[2] then
  redis.call(ARGV[2], KEYS[1], element)
end
redis.call('HDEL', KEYS[3], ARGV[1])
redis.call('ZREM', KEYS[2], ARGV[1])
return {1, 0}
