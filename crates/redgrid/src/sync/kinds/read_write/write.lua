-- Takes each lock for writing if nobody has it. A writer that waits for readers keeps new ones out.
-- KEYS: for each, the lock, its turns and its stem. ARGV: for each, the owner, the lease in ms, and 1 to wait.
-- Reply: for each, 1 if taken; otherwise minus the ms until the next try, or 0.
return each(function(keys, owner, lease, waits)
  local lock, turns, stem = keys[1], keys[2], keys[3]
  local mode, field = mode_of(lock), owner .. ':write'
  if mode == 'write' then
    return redis.call('HEXISTS', lock, field) == 1 and redis.call('PEXPIRE', lock, lease) or -redis.call('PTTL', lock) - 1
  end
  local left = mode and live_reader(lock, stem)
  if not left and waits == '1' then
    local turn = redis.call('HMGET', turns, 'reserved', 'readers_until')
    left = turn[1] and tonumber(turn[2]) > now() and turn[2] - now()
  end
  if left then
    if waits == '1' then
      note_turn(turns, 'writer', owner, 'writer_until', text(now() + TURNS_EXPIRE))
    end
    return -left - 1
  end
  redis.call('HDEL', turns, 'writer', 'writer_until', 'readers_until', 'reserved')
  redis.call('HSET', lock, 'mode', 'write', field, '1')
  return redis.call('PEXPIRE', lock, lease)
end)
