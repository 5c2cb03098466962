-- What the scripts that change entries share. ARGV[1] is PUBLISH or SPUBLISH.
local max_size, mode, has_listeners = unpack(redis.call('HMGET', options, 'max-size', 'mode', 'has-listeners'))
max_size = tonumber(max_size) or 0

-- Redisson announces an expiry whether or not anyone has asked.
local function tell(event, ...)
  if has_listeners or event == 'expired' then
    local message = ''
    for _, part in ipairs({ ... }) do
      message = message .. struct.pack('Lc0', #part, part)
    end
    local tagged_name = options:sub(1, -#':redisson_options' - 1)
    announce(ARGV[1], 'redisson_map_cache_' .. event .. ':' .. tagged_name, message)
  end
end

local function discard(field, value, event)
  redis.call('HDEL', entries, field)
  for _, set in ipairs({ deadlines, idle_deadlines, accesses }) do
    redis.call('ZREM', set, field)
  end
  if value then
    tell(event, field, value)
  end
end

-- The value of a live entry. One that has expired is purged.
local function live_value(field)
  local value, _, deadline = look_up(field)
  if is_live(value, deadline) then
    return value
  elseif value then
    discard(field, value, 'expired')
  end
end

-- Purges up to `limit` of the entries that are due in one set of deadlines.
local function purge(set, limit)
  for _, field in ipairs(redis.call('ZRANGEBYSCORE', set, '-inf', text(now()), 'LIMIT', '0', limit)) do
    -- Java can leave an idle deadline behind on an entry that has no idle time any more.
    if live_value(field) then
      redis.call('ZREM', set, field)
    else
      discard(field)
    end
  end
end

-- Evicts up to 100 entries that are over the maximum size, but never `spared`. Tells whether more are over.
local function evict(spared)
  local size = redis.call('HLEN', entries)
  if max_size <= 0 or size <= max_size then
    return false
  end
  local wanted, victims = math.min(size - max_size, 100), {}
  -- Entries from before the maximum was set have no use on record, and go first.
  if redis.call('ZCARD', accesses) < size then
    for _, field in ipairs(redis.call('HRANDFIELD', entries, wanted + 10)) do
      if not redis.call('ZSCORE', accesses, field) then
        victims[#victims + 1] = field
      end
    end
  end
  for _, field in ipairs(redis.call('ZRANGE', accesses, '0', wanted)) do
    victims[#victims + 1] = field
  end
  for _, field in ipairs(victims) do
    if wanted > 0 and field ~= spared then
      local value = look_up(field)
      discard(field, value, 'removed')
      wanted = wanted - (value and 1 or 0)
    end
  end
  return redis.call('HLEN', entries) > max_size
end

