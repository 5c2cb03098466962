-- Changes a sorted list. Java searches by index under a lock, so nothing may move while someone else has that.
-- KEYS: the list, its lock. ARGV: 1 if the caller has the lock, else 0; then `front`, `back`, `remove` and an
-- element, or `insert`, an element, which neighbours it has (`none`, `before`, `after`, `both`), and those.
-- Reply: nil if it is locked, or the neighbours are no longer next to each other; else the element that was
-- inserted or removed, if any, in an array.
if ARGV[1] == '0' and redis.call('EXISTS', KEYS[2]) == 1 then
  return nil
end
local list, action, element = KEYS[1], ARGV[2], ARGV[3]
if action == 'front' or action == 'back' then
  return { redis.call(action == 'front' and 'LPOP' or 'RPOP', list) or nil }
elseif action == 'remove' then
  return { redis.call('LREM', list, '1', element) == 1 and element or nil }
end

local neighbours = ARGV[4]
local before = (neighbours == 'before' or neighbours == 'both') and ARGV[5]
local after = (neighbours == 'after' or neighbours == 'both') and ARGV[#ARGV]
if not after then
  local last = redis.call('LINDEX', list, '-1')
  if last and last ~= before then
    return nil
  end
  redis.call('RPUSH', list, element)
else
  local index = redis.call('LPOS', list, after)
  if not index or index > 0 and redis.call('LINDEX', list, index - 1) ~= before then
    return nil
  end
  redis.call('LINSERT', list, 'BEFORE', after, element)
end
return { element }
