-- Returns elements that nobody received, and takes their room again, even if it has been filled since.
-- KEYS: the list, the room that is left. ARGV: LPUSH or RPUSH; the elements. Reply: 1.
for i = 2, #ARGV do
  redis.call(ARGV[1], KEYS[1], ARGV[i])
end
if redis.call('EXISTS', KEYS[2]) == 1 then
  redis.call('DECRBY', KEYS[2], #ARGV - 1)
  inherit_expiry(KEYS[1], KEYS[2])
end
return 1
