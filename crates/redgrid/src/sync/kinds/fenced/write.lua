-- Runs a command only if no later token has been given out.
-- KEYS: the token counter, then the command's keys. ARGV: the token, then the command.
-- Reply: the command's.
if redis.call('GET', KEYS[1]) ~= ARGV[1] then
  return redis.error_reply('REDGRID-LOST the fencing token is stale')
end
local reply = redis.pcall(unpack(ARGV, 2))
-- Lua rounds an integer this large, so the count is read back as text.
if type(reply) == 'number' and math.abs(reply) >= 2 ^ 53 then
  return ARGV[2] == 'HINCRBY' and redis.call('HGET', ARGV[3], ARGV[4]) or redis.call('GET', ARGV[3])
end
return reply
