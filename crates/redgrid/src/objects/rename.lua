-- Renames every key of an object, and leaves nothing of an object that had the new name.
-- KEYS: the object's, then their new names. ARGV: the prefix of its value keys, and their new prefix.
-- Reply: 1.
local count = #KEYS / 2
if redis.call('EXISTS', unpack(KEYS, 1, count)) == 0 then
  return redis.error_reply('ERR no such key')
elseif KEYS[1] == KEYS[count + 1] then
  return 1
end

local function move(from, to)
  if redis.call('EXISTS', from) == 1 then
    redis.call('RENAME', from, to)
  else
    redis.call('UNLINK', to)
  end
end

local endings = value_keys(KEYS[1], ARGV[1])
for _, ending in ipairs(value_keys(KEYS[count + 1], ARGV[2])) do
  redis.call('UNLINK', ARGV[2] .. ending)
end
for _, ending in ipairs(endings) do
  move(ARGV[1] .. ending, ARGV[2] .. ending)
end
for i = 1, count do
  move(KEYS[i], KEYS[count + i])
end
return 1
