-- The keys that a lock of any kind may have, and what its own key says of its kind.
local lock, queue, deadlines, counter, stem, permits = KEYS[1], KEYS[2], KEYS[3], KEYS[4], KEYS[6], KEYS[7]
local MAX_OWNER = 512

local function type_of(key)
  return redis.call('TYPE', key).ok
end

local function is_owner(id)
  return #id <= MAX_OWNER and id:find(':%-?%d+$')
end

-- `free`, `hash`, `read`, `write`, `string` or `count`; nil for a key that is no lock.
local function layout()
  local stored = type_of(lock)
  if stored == 'none' then
    return 'free'
  elseif stored == 'string' and redis.call('STRLEN', lock) <= MAX_OWNER then
    local value, expires = redis.call('GET', lock), redis.call('PTTL', lock) >= 0
    if value:find('^%-?%d+$') and (not expires or type_of(permits) == 'zset') then
      return 'count'
    end
    return expires and 'string' or nil
  elseif stored == 'hash' then
    -- A value is read only if it is short enough to be a mode or a count.
    local function short(field)
      return redis.call('HSTRLEN', lock, field) < 10 and redis.call('HGET', lock, field) or ''
    end
    local mode, fields = short('mode'), redis.call('HRANDFIELD', lock, 2)
    local field = fields[1] == 'mode' and fields[2] or fields[1]
    if not is_owner((field:gsub(':write$', ''))) or not short(field):find('^%d+$') then
      return nil
    end
    return (mode == 'read' or mode == 'write') and mode or #fields == 1 and 'hash' or nil
  end
end

