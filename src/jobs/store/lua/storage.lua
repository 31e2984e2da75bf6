-- How records reach the keys. A call into Redis costs several times what one more argument does, so
-- writes are gathered.

local commands, targets, arguments, write_count = {}, {}, {}, 0

local function gathered(command, key)
  write_count = write_count + 1
  commands[write_count], targets[write_count] = command, key
  return write_count
end

local function put(write, first, second)
  local list = arguments[write]
  if list then
    local count = #list
    list[count + 1], list[count + 2] = first, second
  else
    arguments[write] = {first, second}
  end
end

-- They are sent in this order, so that a job can leave an index and enter it again.
local drop_delayed = gathered('ZREM', DELAYED)
local drop_suspect = gathered('ZREM', SUSPECTS)
local drop_running = gathered('ZREM', RUNNING)
local drop_large, set_large = gathered('HDEL', LARGE), gathered('HSET', LARGE)
local drop_result, set_result = gathered('HDEL', RESULTS), gathered('HSET', RESULTS)
local drop_key, set_key = gathered('HDEL', BY_KEY), gathered('HSET', BY_KEY)
local drop_move, set_move = gathered('HDEL', MOVED), gathered('HSET', MOVED)
local add_ready, add_delayed = gathered('ZADD', READY), gathered('ZADD', DELAYED)
local add_suspect, add_running = gathered('ZADD', SUSPECTS), gathered('ZADD', RUNNING)
local add_page = gathered('ZADD', PAGES)
local drop_done_page, drop_failed_page = gathered('ZREM', DONE_PAGES), gathered('ZREM', FAILED_PAGES)
local add_done_page, add_failed_page = gathered('ZADD', DONE_PAGES), gathered('ZADD', FAILED_PAGES)

local run_position, run_number, run_priority, run_count = 0, 0, 0, 0

local function end_run()
  if run_count > 0 then
    put(add_ready, text(-run_priority), pack(RUN, run_position, run_number, run_count))
  end
  run_count = 0
end

local function flush()
  local MOST_ARGUMENTS = 4096
  end_run()
  for write = 1, write_count do
    local list = arguments[write]
    for i = 1, list and #list or 0, MOST_ARGUMENTS do
      call(commands[write], targets[write], unpack(list, i, min(i + MOST_ARGUMENTS - 1, #list)))
    end
  end
  arguments = {}
end

local function alike(sheet, other)
  for slot = 1, SHEET do
    if sheet[slot] ~= other[slot] then return false end
  end
  return true
end

-- A field in a large hash costs more time and memory than the rest of a job, so SHEET neighbours
-- share one. Returns functions to get and set a job's entry, which is false if it has none, and to
-- save what was set. Lua hashes every byte of a new string, so equal sheets are coded only once.
local function sheets_in(key)
  local drop, write = gathered('HDEL', key), gathered('HSET', key)
  local sheets, changed, first_unused = {}, {}, queue.next
  local last_packed, last_entries

  local function load(index)
    local packed = index * SHEET < first_unused and call('HGET', key, text(index))
    if packed ~= last_packed then
      last_packed, last_entries = packed, packed and cmsgpack.unpack(packed) or {}
      for slot = #last_entries + 1, SHEET do last_entries[slot] = false end
    end
    local sheet = {unpack(last_entries)}
    sheets[index] = sheet
    return sheet
  end

  local function get(number)
    local slot = number % SHEET
    local index = (number - slot) / SHEET
    return (sheets[index] or load(index))[slot + 1]
  end

  local function set(number, entry)
    local slot = number % SHEET
    local index = (number - slot) / SHEET
    local sheet = sheets[index] or load(index)
    sheet[slot + 1], changed[index] = entry, sheet
  end

  local function save()
    local last, packed
    for index, sheet in pairs(changed) do
      if not (last and alike(sheet, last)) then last, packed = sheet, cmsgpack.pack(sheet) end
      local empty = #packed <= SHEET + 3 -- an array's header, and a byte for each false
      if empty then put(drop, text(index)) else put(write, text(index), packed) end
    end
  end

  return get, set, save
end

local get_state, set_state, save_states = sheets_in(STATES)
local get_small_body, set_small_body, save_bodies = sheets_in(BODIES)

local function get_body(number)
  return get_small_body(number) or call('HGET', LARGE, text(number))
end
