-- Takes each lock if it is free and nobody is ahead. Otherwise a waiter joins the queue, or shows that it is alive.
-- KEYS: for each, the lock, the queue and the deadlines.
-- ARGV: for each, the owner, the lease in ms, 1 to wait, 1 if it has queued before, PUBLISH or SPUBLISH, and the
-- channels' stem.
-- Reply: for each, 1 if taken; otherwise minus the ms until the next try.
local ALLOWANCE, HEARTBEAT, JAVA_WAIT = 5000, 1000, 300000

-- Each Java waiter adds its wait to the deadline ahead of it, and takes that off all the others when it gets in.
-- Its own deadline is never refreshed, so what is about a whole number of its default waits counts as that many.
local function deadline_behind(ahead)
  local java_waits = math.max(math.floor((ahead - now()) / JAVA_WAIT + 0.5), 0)
  return text(math.max(ahead, now() + ALLOWANCE + java_waits * JAVA_WAIT))
end

return each(function(keys, owner, lease, waits, queued_before, publish, channel)
  local lock, queue, deadlines = keys[1], keys[2], keys[3]
  local left = redis.call('PTTL', lock)
  local pause = -HEARTBEAT
  if left ~= -2 then
    if redis.call('HEXISTS', lock, owner) == 1 then
      return redis.call('PEXPIRE', lock, lease)
    end
    pause = held_by_another(lock, left)
    if type(pause) == 'table' then
      return pause
    end
  end
  local queued = waits == '1' and tonumber(redis.call('ZSCORE', deadlines, owner))
  if queued then
    local is_head = redis.call('LINDEX', queue, 0) == owner
    redis.call('ZADD', deadlines, deadline_behind(is_head and 0 or queued), owner)
  elseif queued_before == '1' then
    -- Only a head is ever dropped. At the tail, behind Java waiters with other waits, it could be dropped for ever.
    redis.call('LPUSH', queue, owner)
    queued = redis.call('ZADD', deadlines, deadline_behind(0), owner)
  end
  local head, deadline, moved = head_of(queue, deadlines)
  if left == -2 then
    if not head or head == owner then
      redis.call('LPOP', queue)
      redis.call('ZREM', deadlines, owner)
      take(lock, owner, lease)
      return 1
    end
    pause = math.min(now() - deadline, -1)
    if moved then
      announce(publish, channel .. ':' .. head, 0)
    end
  end
  if waits == '1' and not queued then
    local last = redis.call('LINDEX', queue, -1)
    local ahead = last and tonumber(redis.call('ZSCORE', deadlines, last)) or 0
    redis.call('RPUSH', queue, owner)
    redis.call('ZADD', deadlines, deadline_behind(ahead), owner)
  end
  return pause == 0 and -HEARTBEAT or math.max(pause, -HEARTBEAT)
end)
