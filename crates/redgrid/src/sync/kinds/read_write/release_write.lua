-- Ends a write hold, or a writer's wait, and wakes everyone. Readers who wait get the next turn.
-- KEYS: the lock, its turns, its stem. ARGV: the owner, PUBLISH or SPUBLISH, the channel.
-- Reply: 1 if the owner was the writer, else 0; then how many heard.
local lock, turns = KEYS[1], KEYS[2]
local held = redis.call('HEXISTS', lock, ARGV[1] .. ':write')
if held == 1 then
  redis.call('DEL', lock)
  if redis.call('HDEL', turns, 'readers') == 1 then
    note_turn(turns, 'reserved', '1', 'readers_until', text(now() + READERS_TURN))
  end
elseif redis.call('HGET', turns, 'writer') == ARGV[1] then
  redis.call('HDEL', turns, 'writer', 'writer_until')
else
  return { 0, 0 }
end
return { held, wake_all(ARGV[2], ARGV[3]) }
