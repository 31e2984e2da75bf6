-- ARGV[1] names the request. The reply is {header, jobs, members, marks}.

local MOST_NUMBERS = 7
local numbers = {}
for i = 1, MOST_NUMBERS do numbers[i] = tonumber(ARGV[i + 1] or 0) or 0 end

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

local header = {now, claim_in, bytes, blocked, cursor}
for i = 1, #FIELDS - 1 do header[#header + 1] = queue[FIELDS[i]] end
return {header, jobs, members, marks}
