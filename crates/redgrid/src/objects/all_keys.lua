-- Runs one command on every key of an object.
-- KEYS: the object's. ARGV: the prefix of its value keys; the command; its argument, if it has one.
-- Reply: 1 if the command applied to any key, else 0.
for _, ending in ipairs(value_keys(KEYS[1], ARGV[1])) do
  redis.call(ARGV[2], ARGV[1] .. ending, unpack(ARGV, 3))
end
local applied = 0
for _, key in ipairs(KEYS) do
  applied = math.max(applied, redis.call(ARGV[2], key, unpack(ARGV, 3)))
end
return applied
