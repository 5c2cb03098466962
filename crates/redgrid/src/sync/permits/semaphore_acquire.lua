-- Takes each entry's permits if they are all there.
-- KEYS: the semaphores. ARGV: for each, two values that are not used, and the permits.
-- Reply: for each, 1 if taken, else 0.
local free = {}
return each(function(keys, _, _, permits)
  local count = keys[1]
  free[count] = free[count] or count_in(count, 'a semaphore') or 0
  if free[count] < tonumber(permits) then
    return 0
  end
  free[count] = redis.call('DECRBY', count, permits)
  return 1
end)
