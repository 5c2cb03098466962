-- What the scripts on a delayed queue's entries share. These are their KEYS.
local ready, due_times, arrivals = unpack(KEYS)

local function element_of(entry)
  return (select(2, struct.unpack('Bc0Lc0', entry)))
end

-- Moves up to 100 due elements to the destination, and returns how many.
local function transfer()
  local moved, searched = 0, 0
  for _, entry in ipairs(redis.call('ZRANGEBYSCORE', due_times, '-inf', text(now()), 'LIMIT', '0', '100')) do
    if redis.call('RPUSH', ready, element_of(entry)) == 1 then
      inherit_expiry(ready, due_times)
    end
    moved = moved + 1
    redis.call('ZREM', due_times, entry)
    -- Most entries are near one end when they fall due. A search of the whole list ends the batch sooner.
    if redis.call('LPOS', arrivals, entry, 'MAXLEN', '128') then
      redis.call('LREM', arrivals, '1', entry)
    elseif redis.call('LPOS', arrivals, entry, 'RANK', '-1', 'MAXLEN', '1024') then
      redis.call('LREM', arrivals, '-1', entry)
    else
      searched = searched + redis.call('LLEN', arrivals)
      redis.call('LREM', arrivals, '1', entry)
      if searched > 100000 then
        break
      end
    end
  end
  return moved
end

