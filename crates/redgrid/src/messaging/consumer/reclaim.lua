-- Takes over one page of a group's pending entries.
-- KEYS: the stream. ARGV: the group, the consumer, the least idle time in ms (0: only the consumer's own entries),
-- the id after which to look, the page's size, the most deliveries that an entry may have.
-- Reply: {the id after which to go on or nil, {{deliveries, entry}, ...}, the ids of entries that were deleted}.
local stream, group, consumer, idle, size = KEYS[1], ARGV[1], ARGV[2], ARGV[3], ARGV[5]
local pending
if idle == '0' then
  pending = redis.call('XPENDING', stream, group, '(' .. ARGV[4], '+', size, consumer)
else
  pending = redis.call('XPENDING', stream, group, 'IDLE', idle, '(' .. ARGV[4], '+', size)
end
local taken, deleted = {}, {}
for _, row in ipairs(pending) do
  local id, deliveries = row[1], row[4]
  if deliveries < tonumber(ARGV[6]) then
    local entry = redis.call('XCLAIM', stream, group, consumer, 0, id)[1]
    if entry then
      taken[#taken + 1] = {deliveries + 1, entry}
    else
      -- Redis 6 would keep it pending for ever.
      redis.call('XACK', stream, group, id)
      deleted[#deleted + 1] = id
    end
  end
end
return {#pending == tonumber(size) and pending[#pending][1], taken, deleted}
