-- Reads up to 32 evenly spaced elements of a stretch of a sorted list, both its ends among them.
-- KEYS: the list, the name of its Java comparator. ARGV: the first and the last index, or -1 for the list's
-- last; `natural` or `custom`, for the caller's order.
-- Reply: the list's length; then an index and an element for each.
if ARGV[3] == 'natural' and redis.call('EXISTS', KEYS[2]) == 1 then
  return redis.error_reply('REDGRID-INVALID Java has given it a comparator; open it with the same order, by a `_by` method')
end
local length = redis.call('LLEN', KEYS[1])
local first, last, probes = tonumber(ARGV[1]), tonumber(ARGV[2]), {}
if last < 0 or last >= length then
  last = length - 1
end
local count = math.min(32, last - first + 1)
for i = 0, count - 1 do
  local index = first + math.floor((last - first) * i / math.max(1, count - 1))
  probes[i + 1] = { index, redis.call('LINDEX', KEYS[1], index) }
end
return { length, probes }
