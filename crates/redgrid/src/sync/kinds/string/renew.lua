-- Extends each lock that still has its owner as its value.
-- KEYS: the locks. ARGV: for each, the owner and the lease in ms.
-- Reply: for each, 1 if extended, else 0.
return each(function(keys, owner, lease)
  return redis.call('GET', keys[1]) == owner and redis.call('PEXPIRE', keys[1], lease) or 0
end)
