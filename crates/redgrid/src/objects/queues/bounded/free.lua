-- Does something that may leave more room, and wakes those who wait for it.
-- KEYS: the list, the room that is left. ARGV: PUBLISH or SPUBLISH; then `init` and the capacity, `pop` and the
-- most elements, `remove` and an element, or `clear`.
-- Reply: for `pop`, the elements; otherwise how much room was gained.
local action, reply, gained = ARGV[2], nil, 0
if action == 'init' then
  local length = redis.call('LLEN', KEYS[1])
  -- Elements that are there already take their part of the capacity.
  gained = redis.call('SETNX', KEYS[2], 0 - length) == 1 and tonumber(ARGV[3]) or 0
elseif action == 'pop' then
  reply = redis.call('LPOP', KEYS[1], ARGV[3]) or {}
  gained = #reply
elseif action == 'remove' then
  gained = redis.call('LREM', KEYS[1], '1', ARGV[3])
else
  gained = redis.call('LLEN', KEYS[1])
  redis.call('UNLINK', KEYS[1])
end
if gained > 0 and redis.call('EXISTS', KEYS[2]) == 1 then
  local room = redis.call('INCRBY', KEYS[2], gained)
  if room > 0 then
    announce(ARGV[1], 'redisson_sc:' .. KEYS[2], room)
  end
end
return reply or gained
