-- Takes each lock with SET NX PX, or extends it if it already has its owner (a resend).
-- KEYS: the locks. ARGV: for each, the owner and the lease in ms.
-- Reply: for each, 1 if taken; otherwise minus the ms until the next try. Other services announce no release.
local POLL = 50

return each(function(keys, owner, lease)
  if redis.call('SET', keys[1], owner, 'NX', 'PX', lease) then
    return 1
  end
  return redis.call('GET', keys[1]) == owner and redis.call('PEXPIRE', keys[1], lease) or -POLL
end)
