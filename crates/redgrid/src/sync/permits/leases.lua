-- An expirable semaphore is a count of free permits, and a sorted set of the held ones' ids and expiry times.

-- Java's ids are 16 random bytes, and it reads nothing into another's. Ours name the owner, so that an acquire or a
-- release can be resent, and so that the holder can be found.
local function permit_id(owner, index)
  return owner .. '#' .. index
end

-- Returns the free permits, with those that have expired.
local function reclaim(count, held, publish, channel)
  local free = count_in(count, 'a semaphore') or 0
  local expired = redis.call('ZREMRANGEBYSCORE', held, '-inf', text(now()))
  if expired > 0 then
    free = redis.call('INCRBY', count, expired)
    if free > 0 then
      announce(publish, channel, free)
    end
  end
  return free
end

local function hold(held, owner, lease, permits)
  for index = 1, tonumber(permits) do
    redis.call('ZADD', held, text(now() + lease), permit_id(owner, index))
  end
  return 1
end

local function is_held(held, owner)
  return (tonumber(redis.call('ZSCORE', held, permit_id(owner, 1))) or 0) > now()
end

