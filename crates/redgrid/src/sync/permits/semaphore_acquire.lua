-- Takes each entry's permits if they are all there.
-- KEYS: the semaphores. ARGV: for each, two values that are not used, and the permits.
-- Reply: for each, 1 if taken, else 0.
return each(function(keys, _, _, permits)
  if (count_in(keys[1], 'a semaphore') or 0) < tonumber(permits) then
    return 0
  end
  redis.call('DECRBY', keys[1], permits)
  return 1
end)
