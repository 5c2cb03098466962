-- Reads entries, which counts as using them.
-- ARGV: the fields. Reply: the value of each, or nil.
local values, settings = {}, nil
for i, field in ipairs(ARGV) do
  local value, idle, deadline = look_up(field)
  values[i] = is_live(value, deadline) and value or false
  if values[i] then
    if idle ~= 0 then
      redis.call('ZADD', idle_deadlines, 'XX', text(now() + idle), field)
    end
    settings = settings or redis.call('HMGET', options, 'max-size', 'mode')
    if settings[1] and settings[1] ~= '0' then
      record_use(field, settings[2])
    end
  end
end
return values
