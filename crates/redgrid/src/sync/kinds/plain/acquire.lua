-- Takes each lock that is free, or that already has its owner (a resend).
-- KEYS: the locks. ARGV: for each, the owner and the lease in ms; last, their number.
-- Reply: for each, 1 if taken; otherwise as `held_by_another`.
local all_free = redis.call('EXISTS', unpack(KEYS)) == 0
local seen, replies = {}, {}
for i, lock in ipairs(KEYS) do
  local owner = ARGV[2 * i - 1]
  local left = all_free and not seen[lock] and -2 or redis.call('PTTL', lock)
  seen[lock] = true
  if left == -2 or redis.call('HEXISTS', lock, owner) == 1 then
    take(lock, owner, ARGV[2 * i])
    replies[i] = 1
  else
    replies[i] = held_by_another(lock, left)
  end
end
return replies
