-- Takes from one owner its hold, or its place in a fair queue, and wakes the waiters.
-- KEYS: as for show.lua. ARGV: the owner; PUBLISH or SPUBLISH; the channels of the plain lock, the read-write lock,
-- the string lock and the semaphore.
-- Reply: 1 if the owner had either, else 0.
local owner, publish, kind = ARGV[1], ARGV[2], layout()
if not kind then
  return other_kind('a lock')
elseif kind == 'string' then
  if redis.call('GET', lock) ~= owner then
    return 0
  end
  redis.call('DEL', lock)
  announce(publish, ARGV[5], 0)
elseif kind == 'count' then
  local returned = 0
  while redis.call('ZREM', permits, permit_id(owner, returned + 1)) == 1 do
    returned = returned + 1
  end
  if #owner == 32 and not owner:find('%X') then
    local java_id = owner:gsub('..', function(digits) return string.char(tonumber(digits, 16)) end)
    returned = redis.call('ZREM', permits, java_id)
  end
  if returned == 0 then
    return 0
  end
  announce(publish, ARGV[6], redis.call('INCRBY', lock, returned))
elseif kind == 'read' or kind == 'write' then
  local reads = tonumber(redis.call('HGET', lock, owner))
  if not is_owner(owner) or redis.call('HDEL', lock, owner, owner .. ':write') == 0 then
    return 0
  end
  for hold = 1, math.min(reads or 0, 1000) do
    redis.call('DEL', lease_key(stem, owner):sub(1, -2) .. hold)
  end
  if not live_reader(lock, stem) then
    announce(publish, ARGV[4], 1)
  end
else
  local held = redis.call('HDEL', lock, owner)
  if held + redis.call('LREM', queue, 0, owner) + redis.call('ZREM', deadlines, owner) == 0 then
    return 0
  end
  -- A fair lock with no queue looks like a plain one, so both kinds of waiter are told.
  if redis.call('EXISTS', lock) == 0 then
    announce(publish, ARGV[3], 0)
    wake_head(queue, deadlines, publish, ARGV[3])
  end
end
return 1
