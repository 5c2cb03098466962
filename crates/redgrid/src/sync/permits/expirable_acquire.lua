-- Takes each entry's permits if they are all there, or extends them if the owner has them (a resend).
-- KEYS: for each, the count and the held permits.
-- ARGV: for each, the owner, the lease in ms, the permits, PUBLISH or SPUBLISH, and the channel.
-- Reply: for each, 1 if taken; otherwise minus the ms until a held permit expires.
local known = {}
return each(function(keys, owner, lease, permits, publish, channel)
  local count, held = keys[1], keys[2]
  known[count] = known[count] or { free = reclaim(count, held, publish, channel) }
  local state = known[count]
  if is_held(held, owner) then
    return hold(held, owner, lease, permits)
  elseif state.free >= tonumber(permits) then
    state.free = redis.call('DECRBY', count, permits)
    return hold(held, owner, lease, permits)
  end
  state.total = state.total or state.free + redis.call('ZCARD', held)
  if state.total < tonumber(permits) then
    return { err = 'REDGRID-INVALID ' .. permits .. ' permits are wanted, but only ' .. state.total .. ' exist' }
  end
  state.first_expiry = state.first_expiry or redis.call('ZRANGE', held, 0, 0, 'WITHSCORES')[2]
  return math.max(now() - state.first_expiry, -3600000)
end)
