-- A read-write lock is a hash: `mode`, a field for each reader, and `<owner>:write` for the writer. Each read hold
-- also has a string whose expiry is its lease, named by `stem`.
--
-- The `turns` hash is redgrid's own, and keeps either side from starving the other:
--   writer, writer_until: a writer waits, so no new reader gets in
--   readers: a reader waits
--   readers_until: a writer has just left, so readers get in although another waits
--   reserved: and no writer gets in until one of them has
local TURNS_EXPIRE, READERS_TURN, REST_OF_TURN = 5000, 50, 5

local function lease_key(stem, reader)
  return stem .. ':' .. reader .. ':rwlock_timeout:1'
end

local function mode_of(lock)
  local mode = redis.call('HGET', lock, 'mode')
  if not mode and redis.call('EXISTS', lock) == 1 then
    error(other_kind('a read-write lock').err, 0)
  end
  return mode
end

local function add_reader(lock, stem, reader, lease)
  redis.call('HSET', lock, 'mode', 'read', reader, '1')
  redis.call('SET', lease_key(stem, reader), '1', 'PX', lease)
  if redis.call('PTTL', lock) < tonumber(lease) then
    redis.call('PEXPIRE', lock, lease)
  end
end

-- The ms left to some live reader. Dead ones that it meets are removed, and with the last goes the lock.
local function live_reader(lock, stem)
  while redis.call('HLEN', lock) > 1 do
    for _, reader in ipairs(redis.call('HRANDFIELD', lock, 4)) do
      if reader ~= 'mode' then
        -- A Java reader has a string for each re-entry, and any of them may be the one that lives.
        local holds = 1
        local left = redis.call('PTTL', lease_key(stem, reader))
        while left == -2 and holds < tonumber(redis.call('HGET', lock, reader)) do
          holds = holds + 1
          left = redis.call('PTTL', lease_key(stem, reader):sub(1, -2) .. holds)
        end
        if left ~= -2 then
          return left
        end
        redis.call('HDEL', lock, reader)
      end
    end
  end
  redis.call('DEL', lock)
end

-- Message 1 wakes only the Java threads that are asleep already; 0 also reaches one that is about to be. It is
-- written 00 so that redgrid can tell it from a release of its own.
local function wake_all(publish, channel)
  local heard = announce(publish, channel, 1)
  if heard > 0 then
    announce(publish, channel, '00')
  end
  return heard
end

local function note_turn(turns, ...)
  redis.call('HSET', turns, ...)
  redis.call('PEXPIRE', turns, TURNS_EXPIRE)
end

