-- What the scripts on a Bloom filter's elements share.
-- KEYS: the bitmap, the config. ARGV: the 16-byte hash of each element.
local size, hashes = unpack(redis.call('HMGET', KEYS[2], 'size', 'hashIterations'))
size, hashes = tonumber(size), tonumber(hashes)
if not size or not hashes then
  return redis.error_reply('REDGRID-INVALID the Bloom filter has not been initialised; call try_init first')
end

-- The words of a BITFIELD operation on each of an element's bits from the `i`th on. They go by the stack, since
-- filling a table costs as much as the command. Lua's numbers are exact to 53 bits, so each 64-bit word is kept
-- in halves and reduced 16 bits at a time.
local function operations(sets, i, high, low, step_high, step_low, next_high, next_low)
  if i == hashes then
    return
  end
  local bit = (high % 2 ^ 31 % size * 2 ^ 16 % size * 2 ^ 16 + low) % size
  high, low = high + step_high, low + step_low
  if low >= 2 ^ 32 then
    high, low = high + 1, low - 2 ^ 32
  end
  if sets then
    return 'SET', 'u1', bit, '1', operations(sets, i + 1, high, low, next_high, next_low, step_high, step_low)
  end
  return 'GET', 'u1', bit, operations(sets, i + 1, high, low, next_high, next_low, step_high, step_low)
end

-- For each element, 1 if all its bits were set before the command, else 0.
local function were_set(command)
  local answers, sets = {}, command == 'BITFIELD'
  for i = 1, #ARGV do
    local high1, low1, high2, low2 = struct.unpack('>I4I4I4I4', ARGV[i])
    local bits = redis.call(command, KEYS[1], operations(sets, 0, high1, low1, high2, low2, high1, low1))
    answers[i] = math.min(unpack(bits))
  end
  return answers
end

