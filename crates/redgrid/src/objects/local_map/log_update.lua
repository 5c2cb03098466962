-- Records changed keys for Java copies that reconnect with the LOAD strategy, and drops some old records.
-- KEYS: the log. ARGV: a member for each key. Reply: 1.
local kept = 11 * 60 * 1000
for _, member in ipairs(ARGV) do
  redis.call('ZADD', KEYS[1], text(now()), member)
end
local old = math.min(redis.call('ZCOUNT', KEYS[1], '-inf', text(now() - kept)), #ARGV + 100)
if old > 0 then
  redis.call('ZREMRANGEBYRANK', KEYS[1], 0, old - 1)
end
return redis.call('PEXPIRE', KEYS[1], kept)
