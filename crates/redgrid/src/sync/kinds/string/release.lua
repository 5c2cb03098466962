-- Deletes the lock if it has this owner, or any owner when none is given.
-- KEYS: the lock. ARGV: PUBLISH or SPUBLISH, the channel, and perhaps the owner.
-- Reply with an owner: 1 if deleted, else 0; then how many heard. With none: only the first.
local holder = redis.call('GET', KEYS[1])
local reply = { 0, 0 }
if holder and holder == (ARGV[3] or holder) then
  reply = { redis.call('DEL', KEYS[1]), announce(ARGV[1], ARGV[2], 0) }
end
return ARGV[3] and reply or reply[1]
