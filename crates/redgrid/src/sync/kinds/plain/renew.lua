-- Extends each lock that its owner still has.
-- KEYS: for each, the lock first. ARGV: for each, the owner and the lease in ms first.
-- Reply: for each, 1 if extended, 0 if it is not the owner's.
return each(function(keys, owner, lease)
  return redis.call('HEXISTS', keys[1], owner) == 1 and redis.call('PEXPIRE', keys[1], lease) or 0
end)
