-- Writes a Bloom filter's config, unless it has one.
-- KEYS: the bitmap, the config. ARGV: the config's fields and values. Reply: 1 if it was written, else 0.
if redis.call('EXISTS', KEYS[2]) == 1 then
  return 0
end
-- An empty bitmap, so that an expiry covers it from the start. A key of another type fails here.
redis.call('BITFIELD', KEYS[1], 'INCRBY', 'u1', '0', '0')
redis.call('HSET', KEYS[2], unpack(ARGV))
return 1
