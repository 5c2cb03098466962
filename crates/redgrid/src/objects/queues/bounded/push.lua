-- Appends elements if there is room for all of them.
-- KEYS: the list, the room that is left. ARGV: the elements. Reply: 1 if it did so, else 0.
if capacity_of('bounded queue') < #ARGV then
  return 0
end
append(1)
redis.call('DECRBY', KEYS[2], #ARGV)
return 1
