-- Gives a key that may have just come into being the expiry of the rest of its object, which `from` is part of.
local function inherit_expiry(key, from)
  local left = redis.call('PTTL', from)
  if left >= 0 then
    redis.call('PEXPIRE', key, string.format('%.0f', math.max(left, 1)))
  end
end

