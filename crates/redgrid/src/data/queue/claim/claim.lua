-- Returns lapsed claims to the front of the queue, then claims its first element. A resend finds its own claim.
-- KEYS: the queue, the claims' deadlines, the claims' elements. ARGV: the owner, the lease in ms.
-- Reply: the element, or nil.
local queue, deadlines, elements, owner = KEYS[1], KEYS[2], KEYS[3], ARGV[1]
-- A queue of another type fails here, before anything is written.
redis.call('LLEN', queue)
local element = redis.call('HGET', elements, owner)
if not element then
  local lapsed = redis.call('ZRANGEBYSCORE', deadlines, '-inf', now, 'LIMIT', 0, 100)
  for i = #lapsed, 1, -1 do
    local left = redis.call('HGET', elements, lapsed[i])
    redis.call('ZREM', deadlines, lapsed[i])
    if left then
      redis.call('LPUSH', queue, left)
      redis.call('HDEL', elements, lapsed[i])
    end
  end
  element = redis.call('LPOP', queue)
end
if element then
  redis.call('HSET', elements, owner, element)
  redis.call('ZADD', deadlines, now + ARGV[2], owner)
end
return element
