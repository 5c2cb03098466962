-- Functions that many scripts share.

-- The server's time in ms, read once.
local clock
local function now()
  if not clock then
    local time = redis.call('TIME')
    clock = time[1] * 1000 + math.floor(time[2] / 1000)
  end
  return clock
end

-- Lua would write a large number with an exponent.
local function text(number)
  return string.format('%.0f', number)
end

local function other_kind(wanted)
  return { err = 'WRONGTYPE the name is in use by something that is not ' .. wanted }
end

-- Returns how many heard it. A channel that is denied must not undo what is being announced.
local function announce(publish, channel, message)
  return tonumber(redis.pcall(publish, channel, message)) or 0
end

