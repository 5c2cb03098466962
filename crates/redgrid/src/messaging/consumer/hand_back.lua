-- Makes entries that the consumer has but never started look long abandoned, and takes back their delivery.
-- KEYS: the stream. ARGV: the group, the consumer, then the entries' ids.
-- Reply: nil.
for i = 3, #ARGV do
  local row = redis.call('XPENDING', KEYS[1], ARGV[1], ARGV[i], ARGV[i], 1, ARGV[2])[1]
  if row then
    local deliveries = math.max(row[4] - 1, 0)
    redis.call('XCLAIM', KEYS[1], ARGV[1], ARGV[2], 0, ARGV[i], 'TIME', 1, 'RETRYCOUNT', deliveries, 'JUSTID')
  end
end
