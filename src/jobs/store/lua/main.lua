-- ARGV[1] names the request, and ARGV[2] has its numbers.
-- The reply is {header, jobs, members, marks}.

local HEADER = '<' .. string.rep('i8', 5 + #FIELDS - 1)
local numbers = {parse('<i8i8i8i8i8i8i8', ARGV[2])}

if reads[ARGV[1]] then
  reads[ARGV[1]](unpack(numbers))
else
  local refusal = requests[ARGV[1]](unpack(numbers))
  if refusal then return redis.error_reply(refusal) end
  if save_tallies then save_tallies() end
  save_states()
  save_bodies()
  flush()
  drop_empty_pages()
  save_queue()
end

for i = 1, #FIELDS do stored[i] = queue[FIELDS[i]] end
local header = pack(HEADER, now, claim_in, bytes, blocked, cursor, unpack(stored))
return {header, jobs, members, marks}
