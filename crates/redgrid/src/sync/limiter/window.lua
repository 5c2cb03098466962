-- A shared limiter is a hash of settings, a count of the permits left, and a log of grants scored by time.
-- A log member is the length of an id, the id, and the permits granted.
local MAX_EXPIRED = 1000

local function permits_in(member)
  return (struct.unpack('<I4', member, #member - 3))
end

-- Reads a limiter and gives back what has left the window. `keys` are the settings, then the count and the log of
-- the overall type, then those of this client for the per-client type.
local function open_window(keys)
  local rate, period, kind, keep = unpack(redis.call('HMGET', keys[1], 'rate', 'interval', 'type', 'keepAliveTime'))
  if not (rate and period and kind) then
    local unset = 'REDGRID-INVALID it has no rate; set one first'
    error(redis.call('EXISTS', keys[1]) == 1 and other_kind('a rate limiter').err or unset, 0)
  end
  local own = kind == '1' and 2 or 0
  local window = { keys = { keys[1], keys[2 + own], keys[3 + own] }, granted = 0 }
  window.rate, window.period, window.keep = tonumber(rate), tonumber(period), tonumber(keep) or 0
  local count, log = window.keys[2], window.keys[3]
  local stored, cutoff = tonumber(redis.call('GET', count)), now() - window.period - 1
  local newest = redis.call('ZRANGE', log, -1, -1, 'WITHSCORES')
  if not stored or not newest[1] or tonumber(newest[2]) <= cutoff then
    redis.call('UNLINK', log)
    window.left = window.rate
  else
    local expired = redis.call('ZRANGEBYSCORE', log, '-inf', text(cutoff), 'LIMIT', 0, MAX_EXPIRED)
    window.left, window.newest, window.newest_time = stored, newest[1], tonumber(newest[2])
    for _, member in ipairs(expired) do
      window.left = math.min(window.left + permits_in(member), window.rate)
    end
    if #expired > 0 then
      redis.call('ZREMRANGEBYRANK', log, 0, #expired - 1)
    end
  end
  window.stored = stored
  return window
end

-- Logs all that was granted as one member, merged with the newest if that is in the same 1000th of the period.
local function close_window(window, id)
  local settings, count, log = unpack(window.keys)
  if window.granted > 0 then
    local permits, granule = window.granted, math.ceil(window.period / 1000)
    local close = window.newest and math.floor(window.newest_time / granule) == math.floor(now() / granule)
    if close and window.newest_time <= now() and permits + permits_in(window.newest) < 2 ^ 31 then
      permits = permits + permits_in(window.newest)
      redis.call('ZREM', log, window.newest)
    end
    redis.call('ZADD', log, text(now()), struct.pack('<Bc0I4', 16, redis.sha1hex(id):sub(1, 16), permits))
  end
  if window.left ~= window.stored or window.granted > 0 then
    redis.call('SET', count, text(window.left))
  end
  local life = window.keep > 0 and window.keep or redis.call('PTTL', settings)
  if life > 0 then
    for _, key in ipairs(window.keys) do
      redis.call('PEXPIRE', key, text(life))
    end
  end
end

