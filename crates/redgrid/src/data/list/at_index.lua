-- Inserts or removes by index. Redis does both only by value, so a marker stands in for the element meanwhile.
-- KEYS: the list. ARGV: the index, a marker that no element equals, the element to insert or none to remove.
-- Reply: for an insert the new length, or nil if the index is out of range; for a removal the element, or nil.
local list, index, marker, new = KEYS[1], ARGV[1], ARGV[2], ARGV[3]
if new and tonumber(index) == redis.call('LLEN', list) then
  return redis.call('RPUSH', list, new)
end
local old = redis.call('LINDEX', list, index)
if not old then
  return false
end
redis.call('LSET', list, index, marker)
if not new then
  redis.call('LREM', list, tonumber(index) < 0 and -1 or 1, marker)
  return old
end
local length = redis.call('LINSERT', list, 'AFTER', marker, old)
redis.call('LSET', list, tonumber(index) < 0 and index - 1 or index, new)
return length
