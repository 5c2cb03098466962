-- Takes each lock if it is free and nobody is ahead. Otherwise a waiter joins the queue, or shows that it is alive.
-- KEYS: for each, the lock, the queue and the deadlines.
-- ARGV: for each, the owner, the lease in ms, 1 to wait, PUBLISH or SPUBLISH, and the channels' stem.
-- Reply: for each, 1 if taken; otherwise minus the ms until the next try.
local ALLOWANCE, HEARTBEAT = 5000, 1000

return each(function(keys, owner, lease, waits, publish, channel)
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
  local queued = waits == '1' and redis.call('ZSCORE', deadlines, owner)
  if queued then
    redis.call('ZADD', deadlines, 'GT', text(now() + ALLOWANCE), owner)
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
    -- When Java takes the lock it lowers every deadline by its own wait, so one behind it starts as high.
    local last = redis.call('LINDEX', queue, -1)
    local ahead = last and tonumber(redis.call('ZSCORE', deadlines, last)) or 0
    redis.call('RPUSH', queue, owner)
    redis.call('ZADD', deadlines, text(math.max(now() + ALLOWANCE, ahead)), owner)
  end
  return pause == 0 and -HEARTBEAT or math.max(pause, -HEARTBEAT)
end)
