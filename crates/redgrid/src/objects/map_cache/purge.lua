-- Removes a batch of the entries that have expired or are over the maximum size.
-- ARGV: PUBLISH or SPUBLISH. Reply: the ms until there is more to do, or -1 if nothing is in sight.
local wait = -1
for _, set in ipairs({ deadlines, idle_deadlines }) do
  purge(set, '100')
  local due = redis.call('ZRANGE', set, '0', '0', 'WITHSCORES')[2]
  if due then
    local left = math.max(0, math.min(due - now(), 2 ^ 31))
    wait = wait < 0 and left or math.min(wait, left)
  end
end
return evict() and 0 or wait
