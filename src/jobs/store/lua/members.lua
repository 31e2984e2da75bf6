-- The holders of leases.

local function read_member(id)
  local record = call('HGET', MEMBERS, text(id))
  if not record then return nil end
  local expires_at, revoked, evicted = parse(MEMBER, record)
  return {id = id, expires_at = expires_at, revoked = revoked, evicted = evicted,
          about = record:sub(MEMBER_SIZE + 1)}
end

local function write_member(member)
  local record = pack(MEMBER, member.expires_at, member.revoked, member.evicted) .. member.about
  call('HSET', MEMBERS, text(member.id), record)
  return record
end

local function count_held(id) return call('ZCOUNT', RUNNING, id, id) end

local STALE = 'EDDYSTALE no such lease'

function requests.join(id, lease)
  write_member({id = id, expires_at = now + lease, revoked = 0, evicted = 0, about = ARGV[4]})
end

function requests.renew(id, lease)
  local member = read_member(id)
  if not member or member.evicted ~= 0 then return STALE end
  member.expires_at, member.about = now + lease, ARGV[4]
  members = {id, write_member(member), 0}
end

function requests.evict(id, expires_at)
  local member = read_member(id)
  if not member or member.expires_at ~= expires_at then return STALE end
  member.evicted = 1
  write_member(member)
end

function requests.leave(id)
  if count_held(text(id)) == 0 then call('HDEL', MEMBERS, text(id)) end
end
