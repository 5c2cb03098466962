-- Removes the consumers with generated names and nothing pending that are long idle, or are the caller.
-- KEYS: the stream. ARGV: the group, the caller, the start of a generated name, the least idle time in ms.
-- Reply: nil.
for _, row in ipairs(redis.call('XINFO', 'CONSUMERS', KEYS[1], ARGV[1])) do
  local consumer = {}
  for i = 1, #row, 2 do
    consumer[row[i]] = row[i + 1]
  end
  local unused = consumer.name == ARGV[2] or consumer.idle >= tonumber(ARGV[4])
  if unused and consumer.pending == 0 and consumer.name:sub(1, #ARGV[3]) == ARGV[3] then
    redis.call('XGROUP', 'DELCONSUMER', KEYS[1], ARGV[1], consumer.name)
  end
end
