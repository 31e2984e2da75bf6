-- ARGV[1] names the request. ARGV[2] has its numbers, and last the highest `next` that the client
-- has seen. The reply is {header, jobs, holders, marks}.

local HEADER = '<' .. string.rep('i8', 7 + #FIELDS - 1)
local numbers = {parse('<i8i8i8i8i8i8i8i8', ARGV[2])}

local function write()
  local refusal = check_permissions()
  if refusal then return refusal end
  -- Additions that Redis has lost keep their numbers, so that those name no other job.
  queue.next = max(queue.next, numbers[8])
  queue.rate_at = min(queue.rate_at, now + rate_interval())
  follow_clock_back()
  refusal = requests[ARGV[1]](unpack(numbers))
  if removed then return nil end
  -- A refused request has changed nothing, but the steps above may have.
  if save_tallies then save_tallies() end
  save_states()
  save_bodies()
  flush()
  drop_empty_pages()
  if not refusal or queue.format > 0 then save_queue() end
  return refusal
end

if reads[ARGV[1]] then
  reads[ARGV[1]](unpack(numbers))
else
  local refusal = write()
  if refusal then return redis.error_reply(refusal) end
end

for i = 1, #FIELDS do stored[i] = queue[FIELDS[i]] end
local header = pack(HEADER, now, claim_in, bytes, blocked, cursor, more, queue.format, unpack(stored))
return {header, jobs, holders, marks}
