-- Removes the oldest entry that has this element. It is one step, since a transfer would shift the indexes.
-- ARGV: the element. Reply: 1 if there was one, else 0.
for first = 0, redis.call('LLEN', arrivals) - 1, 1000 do
  for _, entry in ipairs(redis.call('LRANGE', arrivals, first, first + 999)) do
    if element_of(entry) == ARGV[1] then
      redis.call('ZREM', due_times, entry)
      return redis.call('LREM', arrivals, '1', entry)
    end
  end
end
return 0
