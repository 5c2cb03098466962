-- Writes an entry, with new deadlines.
-- ARGV: PUBLISH or SPUBLISH; the field; the value; its TTL and its idle time in ms, 0 for none; `always`,
-- `absent` or `present`.
-- Reply: for `always`, 1 if there was no live entry; otherwise 1 if it was written; else 0.
local field, value, ttl, idle, when = ARGV[2], ARGV[3], tonumber(ARGV[4]), tonumber(ARGV[5]), ARGV[6]
local old = live_value(field)
if when == (old and 'absent' or 'present') then
  return 0
end
redis.call('HSET', entries, field, struct.pack('dLc0', idle, #value, value))
if old then
  tell('updated', field, value, old)
else
  tell('created', field, value)
end

local function set_deadline(set, time)
  if time == 0 then
    return redis.call('ZREM', set, field)
  end
  redis.call('ZADD', set, text(now() + time), field)
  inherit_expiry(set, entries)
  -- More than it adds, so that a cache whose handles are short-lived stays in bounds too.
  purge(set, '2')
end
set_deadline(deadlines, ttl)
set_deadline(idle_deadlines, idle)

if max_size > 0 then
  record_use(field, mode)
  inherit_expiry(accesses, entries)
  evict(field)
end
return (when ~= 'always' or not old) and 1 or 0
