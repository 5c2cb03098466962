-- The queue of a fair lock: a list of owners, and a sorted set of the times after which each counts as dead.

-- Drops dead waiters from the front, a bounded number at a time. Returns the first that is left, its deadline,
-- and whether any was dropped.
local function head_of(queue, deadlines)
  for dropped = 0, 1000 do
    local head = redis.call('LINDEX', queue, 0)
    local deadline = head and tonumber(redis.call('ZSCORE', deadlines, head))
    if not head or (deadline and deadline > now()) or dropped == 1000 then
      return head, deadline or 0, dropped > 0
    end
    redis.call('LPOP', queue)
    redis.call('ZREM', deadlines, head)
  end
end

local function wake_head(queue, deadlines, publish, channel)
  local head = head_of(queue, deadlines)
  if head then
    announce(publish, channel .. ':' .. head, 0)
  end
end

