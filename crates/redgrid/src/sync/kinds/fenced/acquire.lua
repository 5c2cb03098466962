-- Takes each lock as the plain lock does, and gives it the next token. A resend gets the same token again.
-- KEYS: for each, the lock and its token counter. ARGV: for each, the owner and the lease in ms.
-- Reply: for each, the token if taken; otherwise as `held_by_another`.
return each(function(keys, owner, lease)
  local lock, counter = keys[1], keys[2]
  local left = redis.call('PTTL', lock)
  if left ~= -2 and redis.call('HEXISTS', lock, owner) == 0 then
    return held_by_another(lock, left)
  end
  local token = tonumber(redis.call('GET', counter))
  if not token then
    -- No counter that was lost can have counted faster than the clock's microseconds.
    local time = redis.call('TIME')
    token = time[1] * 1000000 + time[2]
    redis.call('SET', counter, text(token))
  elseif left == -2 then
    token = redis.call('INCR', counter)
  end
  take(lock, owner, lease)
  return token
end)
