-- Sets or removes a field, on a condition.
-- KEYS: the hash. ARGV: the field; 'always', 'present', or 'equal' and the value expected; the new value, or
-- none to remove the field.
-- Reply: for 'equal', 1 if it was as expected, else 0; otherwise the old value.
local field, when = ARGV[1], ARGV[2]
local old = redis.call('HGET', KEYS[1], field)
local applies, new, reply = when == 'always' or old, ARGV[3], old
if when == 'equal' then
  applies, new = old == ARGV[3], ARGV[4]
  reply = applies and 1 or 0
end
if applies and new then
  redis.call('HSET', KEYS[1], field, new)
elseif applies then
  redis.call('HDEL', KEYS[1], field)
end
return reply
