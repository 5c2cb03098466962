-- Adds an element that is due later, and tells the clients that move elements if it is now the earliest.
-- KEYS: the destination, the due times, the entries in the order of their arrival.
-- ARGV: the delay in ms; 8 random bytes; the element. Reply: 1.
local entry = struct.pack('Bc0Lc0', #ARGV[2], ARGV[2], #ARGV[3], ARGV[3])
-- The clock is rounded down, and nothing may come early.
local due = now() + ARGV[1] + (ARGV[1] == '0' and 0 or 1)
local is_only = redis.call('RPUSH', KEYS[3], entry) == 1
redis.call('ZADD', KEYS[2], due, entry)
if is_only then
  inherit_expiry(KEYS[2], KEYS[1])
  inherit_expiry(KEYS[3], KEYS[1])
end
if is_only or redis.call('ZRANGE', KEYS[2], '0', '0')[1] == entry then
  announce('PUBLISH', 'redisson_delay_queue_channel' .. KEYS[3]:sub(#'redisson_delay_queue' + 1), text(due))
end
return 1
