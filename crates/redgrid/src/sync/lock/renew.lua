-- Extends each lock that its owner still has.
-- KEYS: the locks. ARGV: for each, the owner and the lease in ms.
-- Reply: for each, 1 if extended, 0 if it is not the owner's.
local replies = {}
for i, lock in ipairs(KEYS) do
  replies[i] = redis.call('HEXISTS', lock, ARGV[2 * i - 1])
  if replies[i] == 1 then
    redis.call('PEXPIRE', lock, ARGV[2 * i])
  end
end
return replies
