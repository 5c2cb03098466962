-- Changes the permits, and wakes waiters if any are free. Java wakes as many as the message says.
-- KEYS: the semaphore, then any side key. ARGV: `set` (only if absent), `add` or `drain`; a number; PUBLISH or
-- SPUBLISH; the channel.
-- Reply: for `set`, whether it did; for `add`, the permits now; for `drain`, the permits taken.
local free = count_in(KEYS[1], 'a semaphore')
if ARGV[1] == 'drain' then
  return (free or 0) > 0 and redis.call('DECRBY', KEYS[1], free) + free or 0
elseif ARGV[1] == 'set' and free then
  return 0
end
free = redis.call('INCRBY', KEYS[1], ARGV[2])
if free > 0 then
  announce(ARGV[3], ARGV[4], free)
end
return ARGV[1] == 'set' and 1 or free
