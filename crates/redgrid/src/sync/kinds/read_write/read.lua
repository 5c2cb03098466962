-- Takes each lock for reading, unless a writer has it or waits for it.
-- KEYS: for each, the lock, its turns and its stem. ARGV: for each, the owner, the lease in ms, and 1 to wait.
-- Reply: for each, 1 if taken; otherwise minus the ms until the next try, or 0.
return each(function(keys, owner, lease, waits)
  local lock, turns, stem = keys[1], keys[2], keys[3]
  local turn = redis.call('HMGET', turns, 'writer_until', 'readers', 'readers_until', 'reserved')
  local writer_until, readers_wait, readers_until, reserved = tonumber(turn[1]), turn[2], tonumber(turn[3]), turn[4]
  local pause
  if mode_of(lock) == 'write' then
    pause = redis.call('PTTL', lock) + 1
  elseif writer_until and writer_until > now() and not reserved and (readers_until or 0) <= now() then
    pause = redis.call('HEXISTS', lock, owner) == 0 and writer_until - now()
  end
  if pause then
    if waits == '1' and not readers_wait then
      note_turn(turns, 'readers', '1')
    end
    return -pause
  end
  if reserved then
    redis.call('HDEL', turns, 'reserved')
    redis.call('HSET', turns, 'readers_until', text(now() + REST_OF_TURN))
    redis.call('PEXPIRE', turns, writer_until and TURNS_EXPIRE or REST_OF_TURN)
  elseif readers_wait and not writer_until then
    redis.call('HDEL', turns, 'readers')
  end
  add_reader(lock, stem, owner, lease)
  return 1
end)
