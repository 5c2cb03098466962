-- Sets the rate, if there is none or if it is to be replaced. Replacing it starts a fresh window.
-- KEYS: as `open_window` takes them. ARGV: the permits, the period in ms, and 1 to replace.
-- Reply: 1 if it was set, else 0.
local has_rate = redis.call('HEXISTS', KEYS[1], 'rate') == 1
if not has_rate and redis.call('EXISTS', KEYS[1]) == 1 then
  return other_kind('a rate limiter')
elseif has_rate and ARGV[3] ~= '1' then
  return 0
end
redis.call('UNLINK', unpack(KEYS, 2))
redis.call('HSET', KEYS[1], 'rate', ARGV[1], 'interval', ARGV[2], 'type', '0', 'keepAliveTime', '0')
return 1
