-- Deletes a loader's lease if it still has this owner.
-- KEYS: the lease. ARGV: the owner.
-- Reply: 1 if deleted, else 0.
return redis.call('GET', KEYS[1]) == ARGV[1] and redis.call('DEL', KEYS[1]) or 0
