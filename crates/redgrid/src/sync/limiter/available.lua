-- Counts the permits that the window has now.
-- KEYS: as `open_window` takes them. ARGV: none.
-- Reply: the permits.
local window = open_window(KEYS)
close_window(window)
return window.left
