-- The ends of the names of a multimap's value keys. Other objects have no prefix for such keys.
local function value_keys(hash, prefix)
  return prefix == '' and {} or redis.call('HVALS', hash)
end

