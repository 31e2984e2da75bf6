-- Renewing a lease: a script by itself, on the one key `members`. While a Cluster moves a slot
-- it refuses scripts on several keys, and a lease must outlast that.
-- ARGV has the holder's id, the lease's length, and the holder's JSON. The reply is {now, record}.

local record = redis.call('HGET', KEYS[1], ARGV[1])
-- expires_at, revoked, held, evicted; the holder's JSON follows
local HOLDER = '<i8i8i8B'
local _, revoked, held, evicted
if record then _, revoked, held, evicted = struct.unpack(HOLDER, record) end
if evicted ~= 0 then return redis.error_reply('EDDYSTALE no such lease') end

local clock = redis.call('TIME')
local now = clock[1] * 1000000 + clock[2]
record = struct.pack(HOLDER, now + ARGV[2], revoked, held, 0)
redis.call('HSET', KEYS[1], ARGV[1], record .. ARGV[3])
return {now, record}
