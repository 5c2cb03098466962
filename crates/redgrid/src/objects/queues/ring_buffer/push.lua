-- Appends elements, and drops the oldest that do not fit.
-- KEYS: the list, the capacity. ARGV: the elements. Reply: how many were dropped.
local capacity = capacity_of('ring buffer')
local over = math.max(0, append(1) - capacity)
if over > 0 then
  redis.call('LTRIM', KEYS[1], over, '-1')
end
return over
