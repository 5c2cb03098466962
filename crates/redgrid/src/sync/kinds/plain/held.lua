-- For a lock hash that exists and is not the caller's: minus the ms until it is worth another try, or 0 if it
-- never expires. A hash that is no such lock is an error, since waiting for it would be waiting for ever.
local function held_by_another(lock, left)
  if redis.call('HLEN', lock) > 1 or (left == -1 and not redis.call('HKEYS', lock)[1]:find(':%-?%d+$')) then
    return other_kind('this kind of lock')
  end
  return -left - 1
end

local function take(lock, owner, lease)
  redis.call('HSET', lock, owner, '1')
  redis.call('PEXPIRE', lock, lease)
end

