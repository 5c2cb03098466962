-- Extends each loader's lease that still has its owner.
-- KEYS: the leases. ARGV: for each, the owner and the lease in ms.
-- Reply: 1 for each. A revoked lease is no fault, and its loader finds out when it comes to store.
return each(function(keys, owner, lease)
  if redis.call('GET', keys[1]) == owner then
    redis.call('PEXPIRE', keys[1], lease)
  end
  return 1
end)
