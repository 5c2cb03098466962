-- Extends each entry's permits if they have not expired.
-- KEYS: for each, the count and the held permits. ARGV: for each, the owner, the lease in ms and the permits.
-- Reply: for each, 1 if extended, else 0.
return each(function(keys, owner, lease, permits)
  return is_held(keys[2], owner) and hold(keys[2], owner, lease, permits) or 0
end)
