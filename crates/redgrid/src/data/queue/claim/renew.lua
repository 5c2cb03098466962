-- Extends each claim that has not gone back to its queue.
-- KEYS: for each, the queue, the claims' deadlines and the claims' elements. ARGV: for each, the owner and the
-- lease in ms; then how many there are.
-- Reply: for each, 1 if extended, else 0.
local replies = {}
for i = 1, tonumber(ARGV[#ARGV]) do
  local owner = ARGV[2 * i - 1]
  replies[i] = redis.call('HEXISTS', KEYS[3 * i], owner)
  if replies[i] == 1 then
    redis.call('ZADD', KEYS[3 * i - 1], now + ARGV[2 * i], owner)
  end
end
return replies
