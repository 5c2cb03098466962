-- What the scripts on a Bloom filter's elements share.
-- KEYS: the bitmap, the config. ARGV: the 16-byte hash of each element.
local size, hashes = unpack(redis.call('HMGET', KEYS[2], 'size', 'hashIterations'))
size, hashes = tonumber(size), tonumber(hashes)
if not size or not hashes then
  return redis.error_reply('REDGRID-INVALID the Bloom filter has not been initialised; call try_init first')
end

-- Fills in every `step`th of `words`, from the third on, with an element's bit positions.
-- Lua's numbers are exact to 53 bits, so each 64-bit word is kept in halves and reduced 16 bits at a time.
local function put_positions(hash, words, step)
  local high1, low1, high2, low2 = struct.unpack('>I4I4I4I4', hash)
  local high, low = high1, low1
  for i = 0, hashes - 1 do
    words[3 + i * step] = (high % 2 ^ 31 % size * 2 ^ 16 % size * 2 ^ 16 + low) % size
    if i % 2 == 0 then
      high, low = high + high2, low + low2
    else
      high, low = high + high1, low + low1
    end
    if low >= 2 ^ 32 then
      high, low = high + 1, low - 2 ^ 32
    end
  end
end

-- Whether all of each element's bits were set, by a BITFIELD command with one such operation for each bit.
local function were_set(command, operation)
  local words, step = {}, #operation
  for i = 0, hashes * step - 1 do
    words[i + 1] = operation[i % step + 1]
  end
  local answers = {}
  for i, hash in ipairs(ARGV) do
    put_positions(hash, words, step)
    answers[i] = math.min(unpack(redis.call(command, KEYS[1], unpack(words))))
  end
  return answers
end

