-- Requests that change nothing.

function reads.scan(from, to, shelved, stages, follow, limit, detail)
  local MOST_PAGES = 32
  cursor = shelved == 1 and from or max(from, queue.floor)
  to = max(cursor, min(to, shelved == 1 and queue.floor or queue.next))
  local pages = call('ZRANGEBYSCORE', PAGES, text(floor(cursor / PAGE)), text(floor(to / PAGE)),
                     'LIMIT', '0', text(MOST_PAGES))
  local size = 0
  for _, page in ipairs(pages) do
    cursor = max(cursor, page * PAGE)
    if cursor >= to then break end
    for _, number in ipairs(jobs_between(cursor, min((page + 1) * PAGE, to))) do
      if number then
        local stage = get_state(number):byte()
        if replied == limit or size >= BATCH_BYTES then return end
        if follow == 1 and stage < IS_DONE then
          blocked = 1
          return
        end
        if bit.band(stages, bit.lshift(1, stage)) ~= 0 then
          size = size + reply_in_detail(number, detail)
        end
      end
      cursor = cursor + 1
    end
  end
  if #pages < MOST_PAGES then cursor = to end
end

function reads.find(number, detail)
  if number == 0 then number = tonumber(call('HGET', BY_KEY, ARGV[3])) end
  if number and get_state(number) then reply_in_detail(number, detail) end
end

function reads.held(id)
  for _, entry in ipairs(call('ZRANGEBYSCORE', RUNNING, text(id), text(id))) do
    local first = tonumber(entry:match(':(%d+)'))
    for number = first, first + SHEET - 1 do
      if holds(id, number) then reply_in_detail(number, 0) end
    end
  end
end

function reads.summary(with_holders, detailed)
  holders = with_holders == 1 and call('HGETALL', MEMBERS) or {}
  for i = 1, #holders, 2 do holders[i] = tonumber(holders[i]) end
  for _, key in ipairs(detailed == 1 and KEYS or {}) do
    bytes = bytes + (tonumber(redis.pcall('MEMORY', 'USAGE', key)) or 0)
  end
end
