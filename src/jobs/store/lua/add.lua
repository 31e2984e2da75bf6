-- Adding jobs.

local FIRST_BODY = 3

-- A running job keeps its version, or its worker's result would be refused.
local function unshelve(number, new_position)
  local stage, version, position, priority, cohort, worker, at, tail =
    read_state(get_state(number), number)
  if position >= queue.floor then return end
  if stage ~= IS_RUNNING then version = version + 1 end
  set_state(number, pack(STATE, stage, version, new_position, priority, cohort, worker, at, tail))
  vacate(number, position)
  put(set_move, text(new_position), text(number))
  enter(number, stage, new_position, priority, cohort, at)
end

local function add_jobs()
  local tail = pack('<i8', now) .. string.rep('\0', 18)
  local fresh, fresh_priority, fresh_delay
  local added, first = {}, queue.next
  for i = FIRST_BODY, #ARGV do
    local body, position = ARGV[i], first + i - FIRST_BODY
    local priority, delay, key = parse(BODY, body)
    local existing = key ~= '' and (added[key] or tonumber(call('HGET', BY_KEY, key)))
    if existing then
      marks[#marks + 1] = i - FIRST_BODY
      unshelve(existing, position)
      reply_in_detail(existing, 0)
    else
      local stage = delay > 0 and IS_DELAYED or IS_READY
      if priority ~= fresh_priority or delay ~= fresh_delay then
        fresh = pack(STATE, stage, 0, 0, priority, 0, 0, now + delay, tail)
        fresh_priority, fresh_delay = priority, delay
      end
      set_state(position, fresh)
      if #body <= LARGEST_IN_SHEET then
        set_small_body(position, body)
      else
        put(set_large, text(position), body)
      end
      if key ~= '' then
        put(set_key, key, text(position))
        added[key] = position
      end
      enter(position, stage, position, priority, 0, now + delay)
    end
  end
  local given = #ARGV - FIRST_BODY + 1
  queue.next, queue.total = first + given, queue.total + given - #marks
  for page = floor(first / PAGE), floor((queue.next - 1) / PAGE) do
    put(add_page, text(page), text(page))
  end
  return first
end

-- A client that lost the reply sends the same serial number again. It gets the stored reply, its
-- receipt, and nothing is added twice.
function requests.add(serial, receipt_life, loose)
  local receipt = call('GET', RECEIPT)
  receipt = receipt and cmsgpack.unpack(receipt)
  if receipt and receipt[1] >= serial then
    cursor, jobs, marks = receipt[2], receipt[3], receipt[4]
    return
  end
  cursor = add_jobs()
  call('SET', RECEIPT, cmsgpack.pack({serial, cursor, jobs, marks}), 'PX', text(receipt_life))
  queue.loose, queue.added_at, signal = max(queue.loose, loose), now, true
end
