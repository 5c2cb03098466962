-- Extends each write hold that still stands.
-- KEYS: for each, the lock first. ARGV: for each, the owner and the lease in ms first.
-- Reply: for each, 1 if extended, else 0.
return each(function(keys, owner, lease)
  return redis.call('HEXISTS', keys[1], owner .. ':write') == 1 and redis.call('PEXPIRE', keys[1], lease) or 0
end)
