-- Extends each read hold that still stands, and never shortens the lock.
-- KEYS: for each, the lock, its turns and its stem. ARGV: for each, the owner and the lease in ms first.
-- Reply: for each, 1 if extended, else 0.
return each(function(keys, owner, lease)
  local stem = keys[3]
  if redis.call('HEXISTS', keys[1], owner) == 0 or redis.call('EXISTS', lease_key(stem, owner)) == 0 then
    return 0
  end
  add_reader(keys[1], stem, owner, lease)
  return 1
end)
