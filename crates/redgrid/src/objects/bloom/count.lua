-- Reply: the estimated number of elements. A full filter counts as one with a single bit clear.
local set = math.min(redis.call('BITCOUNT', KEYS[1]), size - 1)
return math.floor(-size / hashes * math.log(1 - set / size) + 0.5)
