-- ARGV: the first and the last index. Reply: the elements of those entries, the earliest due first.
local elements = redis.call('ZRANGE', due_times, ARGV[1], ARGV[2])
for i, entry in ipairs(elements) do
  elements[i] = element_of(entry)
end
return elements
