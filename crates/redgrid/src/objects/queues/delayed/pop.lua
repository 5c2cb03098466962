-- Removes the oldest element that is ready, moving what is due if there is none. Reply: the element, or nil.
return redis.call('LPOP', ready) or transfer() > 0 and redis.call('LPOP', ready)
