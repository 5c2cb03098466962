-- Reads entries without using them.
-- ARGV: the fields. Reply: for each live one, its field, its value, and the ms that it has left or -1.
local found = {}
for _, field in ipairs(ARGV) do
  local value, _, deadline = look_up(field)
  if is_live(value, deadline) then
    found[#found + 1] = { field, value, deadline and deadline - now() or -1 }
  end
end
return found
