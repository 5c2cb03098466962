-- Turns a write hold into a read hold with no gap, and wakes the readers. It may run twice.
-- KEYS: the lock, its turns, its stem. ARGV: the writer, the reader, the lease in ms, PUBLISH or SPUBLISH, the channel.
-- Reply: 1 if done, 0 if the writer no longer had the lock.
if redis.call('HDEL', KEYS[1], ARGV[1] .. ':write') + redis.call('HEXISTS', KEYS[1], ARGV[2]) == 0 then
  return 0
end
add_reader(KEYS[1], KEYS[3], ARGV[2], ARGV[3])
wake_all(ARGV[4], ARGV[5])
return 1
