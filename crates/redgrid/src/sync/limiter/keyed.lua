-- Takes permits from one subject's window. The key is a mark and the permits in use, then entries of a time and a
-- count, oldest first. An entry takes the grants of a 64th of the period, and has the time of the last of them.
-- KEYS: the subject's key. ARGV: the rate's permits, its period in ms, the permits wanted (0 only looks), the
-- key's life in ms.
-- Reply: the permits left if allowed; otherwise those and the ms until it would be.
local limit, period, wanted = tonumber(ARGV[1]), tonumber(ARGV[2]), tonumber(ARGV[3])
local MARK, HEAD, ENTRY = 'L1', 6, 12
local clock = redis.call('TIME')
local now = clock[1] * 1000 + clock[2] / 1000

local log = redis.call('GET', KEYS[1]) or MARK .. '\0\0\0\0'
local size = #log
if size % ENTRY ~= HEAD or log:sub(1, 2) ~= MARK then
  return { err = 'WRONGTYPE the name is in use by something that is not a limiter' }
end
local used, first = struct.unpack('<I4', log, 3)
while first < size do
  local time, count = struct.unpack('<dI4', log, first)
  if time + period > now then
    break
  end
  used, first = used - count, first + ENTRY
end

if used + wanted > limit then
  local excess, time, count = used + wanted - limit, now, 0
  while excess > 0 and first < size do
    time, count, first = struct.unpack('<dI4', log, first)
    excess = excess - count
  end
  return { math.max(limit - used, 0), math.ceil(time + period - now) }
end

if wanted > 0 then
  local last, merged, granule = size, 0, period / 64
  if first < size then
    local time, count = struct.unpack('<dI4', log, size - ENTRY + 1)
    if time >= now - now % granule then
      last, merged = size - ENTRY, count
    end
  end
  used = used + wanted
  log = struct.pack('<c2I4c0dI4', MARK, used, log:sub(first, last), now, merged + wanted)
  redis.call('SET', KEYS[1], log, 'PX', ARGV[4])
end
return limit - used
