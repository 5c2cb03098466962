-- Goes before a script that may run only for the owner of a loader's lease, and ends that lease.
-- KEYS: the script's own, then the lease. ARGV: the script's own, then the owner.
-- Reply: -1 if the lease was revoked; otherwise the script's.
if redis.call('GET', KEYS[#KEYS]) ~= ARGV[#ARGV] then
  return -1
end
redis.call('DEL', KEYS[#KEYS])
local KEYS, ARGV = { unpack(KEYS, 1, #KEYS - 1) }, { unpack(ARGV, 1, #ARGV - 1) }

