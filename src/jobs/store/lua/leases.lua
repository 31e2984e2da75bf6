-- The holders of leases, whose records are in the hash `members`. Nothing here expires a lease:
-- ../../recover.c tells how workers use these requests to recover the jobs of one that has died.

local function read_holder(id)
  local record = call('HGET', MEMBERS, text(id))
  if not record then return nil end
  local expires_at, revoked, held, evicted = parse(HOLDER, record)
  return {id = id, expires_at = expires_at, revoked = revoked, held = held, evicted = evicted,
          about = record:sub(HOLDER_SIZE + 1)}
end

local function write_holder(holder)
  local record = pack(HOLDER, holder.expires_at, holder.revoked, holder.held, holder.evicted) ..
                 holder.about
  call('HSET', MEMBERS, text(holder.id), record)
  return record
end

local function holds(worker, number)
  local state = get_state(number)
  return state and state:byte() == IS_RUNNING and select(6, parse(STATE_HEAD, state)) == worker
end

-- A request sums up, for each worker, the jobs that it gains and loses. At the end, save_tallies()
-- updates its record, and the set `running`, which lists the sheets in which it holds a job.
local tallies = {}

local function tally(worker, number, held, revoked)
  local sums = tallies[worker]
  if not sums then
    sums = {held = 0, revoked = 0, sheets = {}}
    tallies[worker] = sums
  end
  sums.held, sums.revoked = sums.held + held, sums.revoked + revoked
  sums.sheets[number - number % SHEET] = true
end

function save_tallies()
  for worker, sums in pairs(tallies) do
    local id = text(worker)
    for first in pairs(sums.sheets) do
      local held, entry = false, id .. ':' .. text(first)
      for number = first, first + SHEET - 1 do held = held or holds(worker, number) end
      if held then put(add_running, id, entry) else put(drop_running, entry) end
    end
    local holder = read_holder(worker)
    if holder then
      holder.held, holder.revoked = holder.held + sums.held, holder.revoked + sums.revoked
      write_holder(holder)
    end
  end
end

local STALE = 'EDDYSTALE no such lease'

function requests.join(id, lease)
  write_holder({id = id, expires_at = now + lease, revoked = 0, held = 0, evicted = 0,
                about = ARGV[3]})
end

-- Refused if the holder has renewed since the caller read `expires_at`, unless that is 0.
function requests.evict(id, expires_at)
  local holder = read_holder(id)
  if not holder or (expires_at ~= 0 and holder.expires_at ~= expires_at) then return STALE end
  holder.evicted = 1
  write_holder(holder)
end

function requests.leave(id)
  local holder = read_holder(id)
  if holder and holder.held == 0 then call('HDEL', MEMBERS, text(id)) end
end

function requests.remove()
  local all = call('HGETALL', MEMBERS)
  for i = 2, #all, 2 do
    if select(4, parse(HOLDER, all[i])) == 0 then return STALE end
  end
  call('UNLINK', unpack(KEYS))
  removed = true
end
