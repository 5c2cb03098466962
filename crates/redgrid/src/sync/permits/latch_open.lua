-- Tells whether each latch is open, which it is when it has no key.
-- KEYS: the latches. ARGV: not used.
-- Reply: for each, 1 if open, else 0.
return each(function(keys)
  return (count_in(keys[1], 'a latch') or 0) <= 0 and 1 or 0
end)
