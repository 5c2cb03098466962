-- Sets or deletes a string if it is what the caller expects. A missing number counts as 0.
-- KEYS: the string. ARGV: 'bytes', 'integer' or 'float'; what is expected; the new content, or none to delete.
-- Reply: 1 if it was as expected, else 0.
local found, expected = redis.call('GET', KEYS[1]), ARGV[2]
if ARGV[1] ~= 'bytes' then
  found = found or '0'
end
-- Integers stay text, since Lua's numbers have only 53 bits.
if ARGV[1] == 'float' then
  found, expected = tonumber(found), tonumber(expected)
end
if found ~= expected then
  return 0
elseif ARGV[3] then
  redis.call('SET', KEYS[1], ARGV[3], 'KEEPTTL')
else
  redis.call('DEL', KEYS[1])
end
return 1
