-- Takes each entry's permits if the window has them. Entries for one limiter share its reads and writes.
-- KEYS: for each, as `open_window` takes them. ARGV: for each, an id, a value that is not used, and the permits.
-- Reply: for each, 1 if taken; otherwise minus the ms until the oldest grant leaves the window.
local windows = {}
local replies = each(function(keys, id, _, permits)
  local window = windows[keys[1]] or open_window(keys)
  windows[keys[1]], window.id, permits = window, id, tonumber(permits)
  if permits > window.rate then
    return { err = 'REDGRID-INVALID ' .. permits .. ' permits are wanted, but its rate is ' .. window.rate }
  elseif permits <= window.left then
    window.left, window.granted = window.left - permits, window.granted + permits
    return 1
  end
  window.oldest = window.oldest or tonumber(redis.call('ZRANGE', window.keys[3], 0, 0, 'WITHSCORES')[2]) or now()
  return math.min(now() - window.oldest - window.period - 1, -1)
end)
for _, window in pairs(windows) do
  close_window(window, window.id)
end
return replies
