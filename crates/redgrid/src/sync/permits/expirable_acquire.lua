-- Takes each entry's permits if they are all there, or extends them if the owner has them (a resend).
-- KEYS: for each, the count and the held permits.
-- ARGV: for each, the owner, the lease in ms, the permits, PUBLISH or SPUBLISH, and the channel.
-- Reply: for each, 1 if taken; otherwise minus the ms until a held permit expires.
return each(function(keys, owner, lease, permits, publish, channel)
  local count, held = keys[1], keys[2]
  local free = reclaim(count, held, publish, channel)
  if is_held(held, owner) then
    return hold(held, owner, lease, permits)
  elseif free >= tonumber(permits) then
    redis.call('DECRBY', count, permits)
    return hold(held, owner, lease, permits)
  end
  local total = free + redis.call('ZCARD', held)
  if total < tonumber(permits) then
    return { err = 'REDGRID-INVALID ' .. permits .. ' permits are wanted, but only ' .. total .. ' exist' }
  end
  local first = redis.call('ZRANGE', held, 0, 0, 'WITHSCORES')
  return math.max(now() - first[2], -3600000)
end)
