-- Reads entries, which counts as using them.
-- ARGV: the fields. Reply: the value of each, or nil.
local values, max_size = {}, nil
for i = 1, #ARGV do
  local field = ARGV[i]
  local value, idle, deadline = look_up(field)
  values[i] = is_live(value, deadline) and value or false
  if values[i] then
    if idle ~= 0 then
      redis.call('ZADD', idle_deadlines, 'XX', text(now() + idle), field)
    end
    max_size = max_size or redis.call('HGET', options, 'max-size') or '0'
    if max_size ~= '0' then
      record_use(field, redis.call('HGET', options, 'mode'))
    end
  end
end
return values
