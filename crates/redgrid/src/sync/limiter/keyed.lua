-- Takes permits from one subject's window. The key is the permits in use, then entries of a time and a count,
-- oldest first. An entry takes the grants of a 64th of the period, and has the time of the last of them.
-- KEYS: the subject's key. ARGV: the rate's permits, its period in ms, the permits wanted (0 only looks).
-- Reply: 1 if allowed, else 0; the permits left; the ms until it would be allowed.
local limit, period, wanted = tonumber(ARGV[1]), tonumber(ARGV[2]), tonumber(ARGV[3])
local MARK, HEAD, ENTRY = 'L1', 6, 12

local log = redis.call('GET', KEYS[1]) or struct.pack('<c2I4', MARK, 0)
if log:sub(1, 2) ~= MARK or #log % ENTRY ~= HEAD then
  return other_kind('a limiter')
end
local used = struct.unpack('<I4', log, 3)
local first = HEAD + 1
while first < #log do
  local time, count = struct.unpack('<dI4', log, first)
  if time + period >= now() then
    break
  end
  used, first = used - count, first + ENTRY
end

if used + wanted > limit then
  local excess, time, count = used + wanted - limit, now(), 0
  while excess > 0 and first < #log do
    time, count, first = struct.unpack('<dI4', log, first)
    excess = excess - count
  end
  return { 0, math.max(limit - used, 0), time + period + 1 - now() }
end

if wanted > 0 then
  local last, merged, granule = #log, 0, math.ceil(period / 64)
  if first < #log then
    local time, count = struct.unpack('<dI4', log, #log - ENTRY + 1)
    if math.floor(time / granule) == math.floor(now() / granule) then
      last, merged = #log - ENTRY, count
    end
  end
  used = used + wanted
  log = struct.pack('<c2I4', MARK, used) .. log:sub(first, last) .. struct.pack('<dI4', now(), merged + wanted)
  redis.call('SET', KEYS[1], log, 'PX', text(period + 1))
end
return { 1, limit - used, 0 }
