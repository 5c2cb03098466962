-- KEYS: a multimap's hash. ARGV: the prefix of its value keys; SCARD or LLEN. Reply: the values of all its keys.
local count = 0
for _, ending in ipairs(value_keys(KEYS[1], ARGV[1])) do
  count = count + redis.call(ARGV[2], ARGV[1] .. ending)
end
return count
