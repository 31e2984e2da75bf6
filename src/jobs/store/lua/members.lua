-- The holders of leases.

local function read_member(id)
  local record = call('HGET', MEMBERS, text(id))
  if not record then return nil end
  local expires_at, revoked, held, evicted = parse(MEMBER, record)
  return {id = id, expires_at = expires_at, revoked = revoked, held = held, evicted = evicted,
          about = record:sub(MEMBER_SIZE + 1)}
end

local function write_member(member)
  local record = pack(MEMBER, member.expires_at, member.revoked, member.held, member.evicted) ..
                 member.about
  call('HSET', MEMBERS, text(member.id), record)
  return record
end

local function holds(worker, number)
  local state = get_state(number)
  return state and state:byte() == IS_RUNNING and select(6, parse(STATE_HEAD, state)) == worker
end

-- `running` lists the sheets in which each worker holds a job. They are settled last of all.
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
    local holder = text(worker)
    for first in pairs(sums.sheets) do
      local held, entry = false, holder .. ':' .. text(first)
      for number = first, first + SHEET - 1 do held = held or holds(worker, number) end
      if held then put(add_running, holder, entry) else put(unrun, entry) end
    end
    local member = read_member(worker)
    if member then
      member.held, member.revoked = member.held + sums.held, member.revoked + sums.revoked
      write_member(member)
    end
  end
end

local STALE = 'EDDYSTALE no such lease'

function requests.join(id, lease)
  write_member({id = id, expires_at = now + lease, revoked = 0, held = 0, evicted = 0,
                about = ARGV[3]})
end

function requests.evict(id, expires_at)
  local member = read_member(id)
  if not member or (expires_at ~= 0 and member.expires_at ~= expires_at) then return STALE end
  member.evicted = 1
  write_member(member)
end

function requests.leave(id)
  local member = read_member(id)
  if member and member.held == 0 then call('HDEL', MEMBERS, text(id)) end
end

function requests.remove()
  local all = call('HGETALL', MEMBERS)
  for i = 2, #all, 2 do
    if select(4, parse(MEMBER, all[i])) == 0 then return STALE end
  end
  call('UNLINK', unpack(KEYS))
  removed = true
end
