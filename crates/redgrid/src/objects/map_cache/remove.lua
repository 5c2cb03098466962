-- Removes entries.
-- ARGV: PUBLISH or SPUBLISH; `count` or `values`; the fields. Reply: how many were live, or their values.
local values = {}
for i = 3, #ARGV do
  local value = live_value(ARGV[i])
  if value then
    discard(ARGV[i], value, 'removed')
    values[#values + 1] = value
  end
end
return ARGV[2] == 'count' and #values or values
