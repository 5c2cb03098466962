-- Sets an id generator up if it is not, and takes a block of its ids.
-- KEYS: the next id, the block size. ARGV: the first id and the block size, for a new one; `init` or `take`.
-- Reply: for `init`, 1 if it was new, else 0; for `take`, the block's first id and its size, as text.
local is_new = redis.call('SETNX', KEYS[1], ARGV[1])
if redis.call('SETNX', KEYS[2], ARGV[2]) == 1 then
  inherit_expiry(KEYS[2], KEYS[1])
end
if ARGV[3] == 'init' then
  return is_new
end
local first, size = redis.call('GET', KEYS[1]), redis.call('GET', KEYS[2])
if (tonumber(size) or 0) < 1 then
  return redis.error_reply("REDGRID-INVALID the id generator's block size is not a positive number")
end
redis.call('INCRBY', KEYS[1], size)
return { first, size }
