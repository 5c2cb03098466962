-- What all of a map cache's scripts share. These are their KEYS.
local entries, deadlines, idle_deadlines, accesses, options = unpack(KEYS)

-- An entry's value, its idle time and the earlier of its deadlines, whether or not that has passed.
local function look_up(field)
  local packed = redis.call('HGET', entries, field)
  if not packed then
    return nil
  end
  local readable, idle, value, after = pcall(struct.unpack, 'dLc0', packed)
  if not readable or after ~= #packed + 1 then
    -- Redis 6 can raise only text.
    error(other_kind('a map cache').err, 0)
  end
  local deadline = tonumber(redis.call('ZSCORE', deadlines, field))
  local idle_deadline = idle ~= 0 and tonumber(redis.call('ZSCORE', idle_deadlines, field))
  if idle_deadline and (not deadline or idle_deadline < deadline) then
    deadline = idle_deadline
  end
  return value, idle, deadline
end

local function is_live(value, deadline)
  return value and (not deadline or deadline > now())
end

-- Records a use, for eviction. The fraction keeps the uses of one millisecond in order. It is dated a millisecond
-- back, since Java evicts nothing if its own write, which has no fraction, looks the oldest.
local function record_use(field, mode)
  if mode == 'LFU' then
    redis.call('ZINCRBY', accesses, '1', field)
  else
    local time = redis.call('TIME')
    redis.call('ZADD', accesses, string.format('%.3f', time[1] * 1000 + time[2] / 1000 - 1), field)
  end
end

