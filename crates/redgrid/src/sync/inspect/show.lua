-- Describes a lock, and changes nothing.
-- KEYS: the lock, then the side keys of the fair lock, the fenced lock, the read-write lock and the expirable
-- semaphore. ARGV: the most holders, and the most waiters, to name.
-- Reply: the kind (`free` if there is nothing); the holders, each an id, a count and its ms left or -1; the fair
-- queue; whether either list was cut short; the token or the free permits, or nil.
local limit, kind = tonumber(ARGV[1]), layout()
if not kind then
  return other_kind('a lock')
end
local holders, waiters, more, number = {}, {}, false, false
local left = redis.call('PTTL', lock)

if kind == 'string' then
  holders[1] = { redis.call('GET', lock), 1, left }
elseif kind == 'count' then
  local expired = redis.call('ZCOUNT', permits, '-inf', text(now()))
  local held = redis.call('ZRANGEBYSCORE', permits, '(' .. text(now()), '+inf', 'WITHSCORES', 'LIMIT', 0, limit)
  local by_owner = {}
  for i = 1, #held, 2 do
    local owner = held[i]:match('^(%x+@.*:%d+)#%d+$')
      or held[i]:gsub('.', function(byte) return string.format('%02x', byte:byte()) end)
    if not by_owner[owner] then
      -- Java writes a permit with no lease as one that is due in millions of years.
      local due = held[i + 1] - now()
      by_owner[owner] = { owner, 0, due < 2 ^ 53 and due or -1 }
      holders[#holders + 1] = by_owner[owner]
    end
    by_owner[owner][2] = by_owner[owner][2] + 1
  end
  local all = redis.call('ZCARD', permits)
  number = expired > 0 and text(redis.call('GET', lock) + expired) or redis.call('GET', lock)
  kind, more = all > 0 and 'permits' or kind, all - expired > limit
elseif kind ~= 'free' then
  more = redis.call('HLEN', lock) > limit + 1
  for _, field in ipairs(redis.call('HRANDFIELD', lock, limit + 1)) do
    local count, own = tonumber(redis.call('HGET', lock, field)), left
    if count and kind == 'read' then
      own = -2
      for hold = 1, math.min(count, limit) do
        own = math.max(own, redis.call('PTTL', lease_key(stem, field):sub(1, -2) .. hold))
      end
    end
    -- Java's writer may be a reader as well, and a dead reader's field stays for a while.
    if count and own ~= -2 and (kind ~= 'write' or field:find(':write$')) then
      holders[#holders + 1] = { (field:gsub(':write$', '')), count, own }
    end
  end
end

if kind == 'hash' or kind == 'free' then
  waiters, number = redis.call('LRANGE', queue, 0, limit - 1), redis.call('GET', counter)
  more = redis.call('LLEN', queue) > limit
  kind = waiters[1] and 'fair' or kind == 'hash' and (number and 'fenced' or 'plain') or kind
end
return { kind, holders, waiters, more and 1 or 0, number }
