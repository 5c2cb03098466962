-- Moves a batch of what is due. Reply: the ms until the next element is due, or -1 if there is none.
transfer()
local due = redis.call('ZRANGE', due_times, '0', '0', 'WITHSCORES')[2]
return due and math.max(0, math.min(due - now(), 2 ^ 31)) or -1
