-- Finds the highest bit that is set, reading backwards a part at a time.
-- KEYS: the bitmap. ARGV: none.
-- Reply: that bit's index plus 1, or 0 if none is set.
local stop = redis.call('STRLEN', KEYS[1])
while stop > 0 do
  local start = math.max(stop - 4096, 0)
  if redis.call('BITCOUNT', KEYS[1], start, stop - 1) > 0 then
    local part = redis.call('GETRANGE', KEYS[1], start, stop - 1)
    local at = #part
    while part:byte(at) == 0 do
      at = at - 1
    end
    local byte, length = part:byte(at), (start + at) * 8
    while byte % 2 == 0 do
      byte, length = byte / 2, length - 1
    end
    return length
  end
  stop = start
end
return 0
