-- The number in KEYS[2], which a queue must have before it takes elements.
local function capacity_of(noun)
  return tonumber(redis.call('GET', KEYS[2]))
    or error('REDGRID-INVALID the ' .. noun .. ' has no capacity; call try_set_capacity first', 0)
end

-- Appends the ARGV from `first` on to the list at KEYS[1], and returns its new length.
local function append(first)
  local length = 0
  for from = first, #ARGV, 1000 do
    length = redis.call('RPUSH', KEYS[1], unpack(ARGV, from, math.min(from + 999, #ARGV)))
  end
  if length == #ARGV - first + 1 then
    inherit_expiry(KEYS[1], KEYS[2])
  end
  return length
end

