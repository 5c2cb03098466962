-- Creates a consumer group, and its stream, unless the group exists.
-- KEYS: the stream. ARGV: the group, the id after which it starts.
-- Reply: 1 if it was created, else 0.
local reply = redis.pcall('XGROUP', 'CREATE', KEYS[1], ARGV[1], ARGV[2], 'MKSTREAM')
if not reply.err then
  return 1
end
return reply.err:find('BUSYGROUP', 1, true) and 0 or reply
