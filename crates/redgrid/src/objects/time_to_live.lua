-- KEYS: an object's. Reply: the ms that the first of them that exists has left, or a negative number.
for _, key in ipairs(KEYS) do
  local left = redis.call('PTTL', key)
  if left ~= -2 then
    return left
  end
end
return -2
