-- Shared by the scripts that take a batch. For each entry, KEYS has the name and its side keys, and ARGV has the
-- owner, the lease in ms and the kind's own arguments. The last of ARGV is the number of entries.
-- An entry's own mistake is its reply, and does not stop the others.
local function each(handle)
  local count = tonumber(ARGV[#ARGV])
  local width, stride = #KEYS / count, (#ARGV - 1) / count
  local replies = {}
  for i = 1, count do
    local keys = { unpack(KEYS, (i - 1) * width + 1, i * width) }
    local ok, reply = pcall(handle, keys, unpack(ARGV, (i - 1) * stride + 1, i * stride))
    if not ok then
      local message = type(reply) == 'table' and reply.err or reply
      reply = { err = message:match('WRONGTYPE .*') or message:match('REDGRID%-.*') or error(message, 0) }
    end
    replies[i] = reply
  end
  return replies
end

