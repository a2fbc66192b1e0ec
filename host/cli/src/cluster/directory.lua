-- All that a host does to the directory. Each call is atomic, and can be made twice.
--
-- Under `mordant:`
--   games                 the names that the game has had
--   host:PREFIX           who has the prefix, its addresses, any rival for those, its last heartbeat and its public rooms
--   live                  prefixes, by the time of their last heartbeat
--   by_room, by_seat      prefixes, by the rooms that they can open and by their fullest room with a seat
--   quick:PREFIX, new:..  requests that were sent to a host and that it has yet to count, by when they lapse
--   request:KEY           the host that a request was sent to, and any voucher
--   entries:BOARD         each entry's name, account, epoch and parts
--   ranks:BOARD           the entries, by their totals
--   boards, cleared       when the best of each board last changed, and each board's epoch
--   refilling             there while hosts may be missing for no fault of theirs

-- A host gets new requests for so long after a heartbeat, has dropped out after so long, and is then gone.
local FRESH_MS, LIVE_MS, AWAY_MS = 3000, 10000, 30000
-- How long its prefix is held for it.
local HELD_S = 86400
-- How long a client has to follow a redirect, and how long its request leads to the same host.
local TRAVEL_MS, REQUEST_MS = 5000, 60000
local TOP, CLEARED = 100, 512

local call, me, given = redis.call, cjson.decode(ARGV[2]), cjson.decode(ARGV[3])
local time = call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)

local function key(...)
  return 'mordant:' .. table.concat({ ... }, ':')
end

local function some(value)
  if value ~= cjson.null then return value end
end

-- Since its last heartbeat. Nothing, if there is no such host.
local function silence(prefix)
  local seen = call('HGET', key('host', prefix), 'seen')
  return seen and now - seen
end

local function is_within(prefix, ms)
  return (silence(prefix) or ms) < ms
end

local function withdraw(prefix)
  for _, set in ipairs({ 'live', 'by_room', 'by_seat' }) do call('ZREM', key(set), prefix) end
end

local function drop(prefix)
  withdraw(prefix)
  if is_within(prefix, LIVE_MS) then call('HSET', key('host', prefix), 'seen', now - LIVE_MS) end
end

-- Places a host by what it can take once those who are on their way have come.
local function rank(prefix)
  local it = cjson.decode(call('HGET', key('host', prefix), 'vacancy'))
  local quick = call('ZCARD', key('quick', prefix))
  local opened = math.ceil(math.max(0, quick - it.seats) / math.max(1, it.places))
  local rooms = it.rooms - opened - call('ZCARD', key('new', prefix))
  local seats = it.seats + opened * it.places - quick
  if rooms > 0 then call('ZADD', key('by_room'), rooms, prefix) else call('ZREM', key('by_room'), prefix) end
  if seats > 0 then
    call('ZADD', key('by_seat'), opened > 0 and it.places - seats or it.fullest + quick, prefix)
  else
    call('ZREM', key('by_seat'), prefix)
  end
end

local function best(set)
  while true do
    local prefix = call('ZREVRANGE', key(set), 0, 0)[1]
    if not prefix or is_within(prefix, FRESH_MS) then return prefix end
    call('ZREM', key(set), prefix)
  end
end

local function look_up(it)
  local function lead_to(prefix, voucher)
    if prefix == me.prefix then return { 'here', voucher or '' } end
    return { 'there', call('HGET', key('host', prefix), 'addresses') }
  end
  local function pin(prefix)
    call('SET', key('request', it.request), prefix .. ' ' .. it.voucher, 'PX', REQUEST_MS)
  end
  local function missing(why)
    return { call('EXISTS', key('refilling')) == 1 and 'unavailable' or why, '' }
  end

  local pinned, voucher = string.match(call('GET', key('request', it.request)) or '', '^(%w+) (.*)$')
  if pinned and it.goal ~= 'code' and is_within(pinned, LIVE_MS)
    and (pinned ~= me.prefix or it.fits_here or it.goal == 'token') then
    return lead_to(pinned, voucher)
  end
  if it.goal == 'token' or it.goal == 'code' then
    local ms = silence(it.prefix)
    if not ms then return missing('nowhere') end
    if ms >= LIVE_MS then return missing(ms < AWAY_MS and 'away' or 'gone') end
    if it.voucher ~= '' then pin(it.prefix) end
    return lead_to(it.prefix)
  end
  if pinned then call('ZREM', key(it.goal, pinned), it.request) end
  -- The caller knows better than its last heartbeat.
  if not it.fits_here then
    call('ZREM', key('by_room'), me.prefix)
    if it.goal == 'quick' then call('ZREM', key('by_seat'), me.prefix) end
  end
  local prefix = it.goal == 'quick' and best('by_seat') or best('by_room')
  if not prefix then return missing('nowhere') end
  pin(prefix)
  call('ZADD', key(it.goal, prefix), now + TRAVEL_MS, it.request)
  call('PEXPIRE', key(it.goal, prefix), TRAVEL_MS)
  rank(prefix)
  return lead_to(prefix)
end

local function touch(board)
  if call('EXISTS', key('ranks', board)) == 1 then
    call('HSET', key('boards'), board, time[1] .. '.' .. time[2])
  else
    call('HDEL', key('boards'), board)
  end
end

local function is_top(board, entry)
  return (call('ZREVRANK', key('ranks', board), entry) or TOP) < TOP
end

-- Has `change` edit an entry, and gives its epoch.
local function edit(board, name, change)
  local packed, was_top = call('HGET', key('entries', board), name), is_top(board, name)
  local entry = packed and cmsgpack.unpack(packed) or { epoch = 0, changed = -1, parts = {} }
  change(entry)
  local base, sum = nil, 0
  for _, part in pairs(entry.parts) do
    base = part.base and math.max(base or part.base, part.base) or base
    sum = sum + (part.sum or 0)
  end
  local after = next(entry.parts) and cmsgpack.pack(entry) or false
  if after == packed then return entry.epoch end
  if after then
    call('HSET', key('entries', board), name, after)
    call('ZADD', key('ranks', board), (base or 0) + sum, name)
  else
    call('HDEL', key('entries', board), name)
    call('ZREM', key('ranks', board), name)
  end
  if was_top or is_top(board, name) then touch(board) end
  return entry.epoch
end

local function epoch_of(board)
  return tonumber(call('ZSCORE', key('cleared'), board) or 0)
end

local function post(it)
  local cleared, set = epoch_of(it.board), 0
  for _, name in ipairs(it.former) do
    edit(it.board, name, function(entry) entry.parts[it.part] = nil end)
  end
  if some(it.entry) and it.epoch >= cleared then
    set = edit(it.board, it.entry, function(entry)
      if it.epoch < entry.epoch then return end
      if it.epoch > entry.epoch then entry.epoch, entry.parts = it.epoch, {} end
      if it.changed >= entry.changed then entry.name, entry.changed = it.name, it.changed end
      entry.account = some(it.account)
      entry.parts[it.part] = { base = some(it.tally.base), sum = some(it.tally.sum) }
    end)
  end
  return { cleared, set }
end

local function map(list, each)
  local results = {}
  for place, it in ipairs(list) do results[place] = each(it) end
  return results
end

local calls = {}

-- Takes the first of some prefixes that is free or its own. Says whether all that the caller has had confirmed is still there.
-- Only a host that is known can give the game another name.
function calls.join()
  local is_known = call('HGET', key('host', given.prefixes[1]), 'id') == me.id
  local game = call('SRANDMEMBER', key('games'))
  if game and not is_known and call('SISMEMBER', key('games'), given.game) == 0 then return { 'foreign', game } end
  for _, prefix in ipairs(given.prefixes) do
    local own = key('host', prefix)
    local id, session, sequence, addresses = unpack(call('HMGET', own, 'id', 'session', 'sequence', 'addresses'))
    if not id or id == me.id then
      local is_live, is_same = is_within(prefix, LIVE_MS), session == me.session
      if is_live and not is_same and addresses ~= given.addresses then return { 'twin', addresses } end
      local is_intact = is_same and tonumber(sequence) >= me.confirmed
      if me.confirmed > 0 and not (is_intact and is_within(prefix, FRESH_MS)) then
        call('SET', key('refilling'), 1, 'PX', FRESH_MS)
      end
      for _, other in ipairs(call('ZRANGE', key('live'), 0, -1)) do
        if other ~= prefix and call('HGET', key('host', other), 'addresses') == given.addresses then
          drop(other)
          call('HSET', key('host', other), 'rival', prefix)
        end
      end
      if is_same and tonumber(sequence) >= me.sequence then return redis.error_reply('ERR this call is late') end
      call('HSET', own, 'id', me.id, 'session', me.session, 'sequence', me.sequence, 'addresses', given.addresses)
      if not is_same then call('HSET', own, 'seen', now, 'rival', '') end
      call('EXPIRE', own, HELD_S)
      call('SADD', key('games'), given.game)
      return { is_intact and 'intact' or 'new', prefix }
    end
  end
  return { 'full', '' }
end

function calls.heartbeat(rival)
  local own = key('host', me.prefix)
  call('HSET', own, 'seen', now, 'vacancy', given.vacancy, 'rooms', given.rooms)
  call('EXPIRE', own, HELD_S)
  for _, goal in ipairs({ 'quick', 'new' }) do
    for _, request in ipairs(given.arrived) do call('ZREM', key(goal, me.prefix), request) end
    call('ZREMRANGEBYSCORE', key(goal, me.prefix), 0, now)
  end
  rank(me.prefix)
  call('ZADD', key('live'), now, me.prefix)
  call('ZREMRANGEBYSCORE', key('live'), 0, now - LIVE_MS)
  return { call('ZCARD', key('live')), rival or '' }
end

function calls.leave()
  drop(me.prefix)
end

function calls.look_up()
  return map(given, look_up)
end

function calls.list()
  return map(call('ZRANGEBYSCORE', key('live'), now - LIVE_MS, '+inf'), function(prefix)
    return prefix ~= me.prefix and call('HGET', key('host', prefix), 'rooms') or '[]'
  end)
end

function calls.post()
  for _, it in ipairs(given.cleared) do
    local board, epoch = unpack(it)
    if epoch > epoch_of(board) then
      call('ZADD', key('cleared'), epoch, board)
      call('UNLINK', key('entries', board), key('ranks', board))
      touch(board)
    end
  end
  call('ZREMRANGEBYRANK', key('cleared'), 0, -CLEARED - 1)
  return map(given.postings, post)
end

function calls.versions()
  return { call('ZRANGE', key('cleared'), 0, -1, 'WITHSCORES'), call('HGETALL', key('boards')) }
end

function calls.sizes()
  return map(call('HKEYS', key('boards')), function(board) return { board, call('ZCARD', key('ranks', board)) } end)
end

function calls.ranking()
  local board, first, count = unpack(given)
  local ranks, rows = call('ZREVRANGE', key('ranks', board), first, first + count - 1, 'WITHSCORES'), {}
  for place = 1, #ranks, 2 do
    local entry = cmsgpack.unpack(call('HGET', key('entries', board), ranks[place]))
    rows[#rows + 1] = { ranks[place], entry.name, entry.account or false, ranks[place + 1] }
  end
  return rows
end

-- Each call has a higher number than the last. So a host finds out if the directory has lost any, and
-- one that it gave up on cannot undo a later one.
if ARGV[1] == 'join' then return calls.join() end
local session, sequence, rival = unpack(call('HMGET', key('host', me.prefix), 'session', 'sequence', 'rival'))
if session ~= me.session or tonumber(sequence) < me.confirmed or tonumber(sequence) >= me.sequence then
  return redis.error_reply('ERR it has lost this host')
end
call('HSET', key('host', me.prefix), 'sequence', me.sequence)
return calls[ARGV[1]](rival)
