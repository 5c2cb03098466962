-- Sets or clears a range of bits. Clearing never makes the bitmap longer.
-- KEYS: the bitmap. ARGV: the first bit, the bit after the last, 1 or 0.
-- Reply: nil.
local from, to, bit = tonumber(ARGV[1]), tonumber(ARGV[2]), ARGV[3]
if bit == '0' then
  to = math.min(to, redis.call('STRLEN', KEYS[1]) * 8)
end
-- From the top down, so that the string grows once, and one that would be too long stays as it is.
while to > from do
  local bytes = to % 8 == 0 and math.min(math.floor((to - from) / 8), 65536) or 0
  if bytes > 0 then
    to = to - bytes * 8
    redis.call('SETRANGE', KEYS[1], string.format('%d', to / 8), string.rep(bit == '1' and '\255' or '\0', bytes))
  else
    to = to - 1
    redis.call('SETBIT', KEYS[1], string.format('%d', to), bit)
  end
end
