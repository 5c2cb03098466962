-- The integer in a string key, or nil if there is no such key.
local function count_in(key, kind)
  local value = redis.call('GET', key)
  if value and not value:find('^%-?%d+$') then
    error(other_kind(kind).err, 0)
  end
  return tonumber(value)
end

