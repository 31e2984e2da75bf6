-- Every request to one queue on Redis. store.h says what each does, and docs/job-stores.md what the
-- keys hold. ARGV[1] names the request. The reply is {header, jobs, members, marks}.
--
-- A call into Redis costs several times what one more argument does, so writes are gathered.

local META, STATES, ITEMS, RESULTS, KEYS_, READY, SUSPECTS, DELAYED, RUNNING, PAGES, MOVED, MEMBERS,
      SIGNAL, RECEIPT = unpack(KEYS)
local call, pack, parse, format = redis.call, struct.pack, struct.unpack, string.format
local min, max, floor = math.min, math.max, math.floor

local FORMAT = 1
local BATCH, BATCH_BYTES, PAGE = 2048, 4194304, 128
local RATE_SLACK, NEW_WORK = 10000, 10000000
local IS_READY, IS_DELAYED, IS_RUNNING, IS_DONE, IS_CANCELLED = 0, 1, 2, 3, 5
local SET_RESULT, DROP_RESULT, DELETE = 1, 2, 3
local WITH_BODY, WITH_RESULT = 1, 2

-- stage, version, position, priority, cohort, worker, at, and a tail that only clients read
local STATE = '<BI4i8i4i4i8i8c26'
-- priority, delay, the job's policy, and the key; the item follows
local ITEM = '<i4i8c20Hc0'
-- expires_at, revoked, evicted; the member's JSON follows
local MEMBER, MEMBER_SIZE = '<i8i8B', 17
-- position, number, count: big-endian, so that Redis sorts runs of one priority by position
local RUN = '>I6I6I4'

local function text(number) return format('%d', number) end

-- The queue's summary ----------------------------------------------------------------------------

local FIELDS = {'ready', 'delayed', 'running', 'done', 'failed', 'cancelled', 'total', 'floor',
  'next', 'stamp', 'loose', 'paused', 'concurrency', 'rate', 'period', 'keep', 'rate_at',
  'added_at', 'started_at', 'ended_at', 'finished', 'format'}

local stored = call('HMGET', META, unpack(FIELDS))
local queue = {}
for i, field in ipairs(FIELDS) do
  stored[i] = tonumber(stored[i]) or 0
  queue[field] = stored[i]
end
if queue.format > FORMAT then return redis.error_reply('EDDYFORMAT ' .. queue.format) end
queue.floor, queue.next = max(queue.floor, 1), max(queue.next, 1)

local clock = call('TIME')
local now = clock[1] * 1000000 + clock[2]
local was_busy = queue.ready + queue.delayed + queue.running > 0
local signal = false
local jobs, members, marks = {}, {}, {}
local claim_in, bytes, blocked, cursor = -1, 0, 0, 0

local function save_queue()
  local busy = queue.ready + queue.delayed + queue.running > 0
  if busy and not was_busy and now - queue.ended_at > NEW_WORK then
    queue.started_at, queue.finished = 0, 0
  end
  if signal or (was_busy and not busy) then
    queue.stamp = queue.stamp + 1
    call('XADD', SIGNAL, 'MAXLEN', '1', text(queue.stamp) .. '-0', 'changed', '')
  end
  if queue.ready == 0 and stored[1] > 0 then call('UNLINK', READY) end
  queue.format = FORMAT
  local changed = {}
  for i, field in ipairs(FIELDS) do
    if queue[field] ~= stored[i] then
      changed[#changed + 1] = field
      changed[#changed + 1] = text(queue[field])
    end
  end
  if #changed > 0 then call('HSET', META, unpack(changed)) end
end

local function rate_interval()
  return queue.rate > 0 and math.ceil(queue.period / queue.rate) or 0
end

-- Gathered writes --------------------------------------------------------------------------------

local writes = {}

local function gathered(command, key)
  local write = {command = command, key = key, count = 0}
  writes[#writes + 1] = write
  return write
end

local function put(write, first, second)
  local count = write.count
  write[count + 1], write[count + 2] = first, second
  write.count = second and count + 2 or count + 1
end

-- They are sent in this order, so that a job can leave an index and enter it again.
local undelay, unsuspect, unrun = gathered('ZREM', DELAYED), gathered('ZREM', SUSPECTS),
                                  gathered('ZREM', RUNNING)
local drop_state, drop_item, drop_result = gathered('HDEL', STATES), gathered('HDEL', ITEMS),
                                           gathered('HDEL', RESULTS)
local drop_key, drop_move = gathered('HDEL', KEYS_), gathered('HDEL', MOVED)
local set_state, set_item, set_result = gathered('HSET', STATES), gathered('HSET', ITEMS),
                                        gathered('HSET', RESULTS)
local set_key, set_move = gathered('HSET', KEYS_), gathered('HSET', MOVED)
local add_ready, add_delayed = gathered('ZADD', READY), gathered('ZADD', DELAYED)
local add_suspect, add_running = gathered('ZADD', SUSPECTS), gathered('ZADD', RUNNING)
local add_page = gathered('ZADD', PAGES)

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
  for _, write in ipairs(writes) do
    for i = 1, write.count, MOST_ARGUMENTS do
      call(write.command, write.key, unpack(write, i, min(i + MOST_ARGUMENTS - 1, write.count)))
    end
    write.count = 0
  end
end

-- States and indexes -----------------------------------------------------------------------------

-- A position of 0 stands for the job's number, so that new jobs can share one state string.
local function read_state(state, name)
  local stage, version, position, priority, cohort, worker, at, tail = parse(STATE, state)
  if position == 0 then position = tonumber(name) end
  return stage, version, position, priority, cohort, worker, at, tail
end

local function count(stage, change)
  local field = FIELDS[stage + 1]
  queue[field] = queue[field] + change
end

-- Neighbours in `ready` share one entry.
local function line_up(number, position, priority)
  if position ~= run_position + run_count or number ~= run_number + run_count or
     priority ~= run_priority then
    end_run()
    run_position, run_number, run_priority = position, number, priority
  end
  run_count = run_count + 1
end

-- Counts and indexes a job that is not shelved, unless it is running.
local function enter(name, stage, position, priority, cohort, at)
  count(stage, 1)
  if stage == IS_DELAYED then
    put(add_delayed, text(at), name)
  elseif stage == IS_READY and cohort ~= 0 then
    put(add_suspect, text(cohort), name)
  elseif stage == IS_READY then
    line_up(tonumber(name), position, priority)
  end
end

-- An entry in `ready` is left behind, for a claim to skip.
local function leave(name, stage, position, cohort)
  if position >= queue.floor then count(stage, -1) end
  if stage == IS_RUNNING then
    put(unrun, name)
  elseif stage == IS_DELAYED then
    put(undelay, name)
  elseif stage == IS_READY and cohort ~= 0 then
    put(unsuspect, name)
  end
end

-- Returns the names and states of the jobs at some positions. A state is false where none is.
local function jobs_between(from, to)
  local names = {}
  for position = from, to - 1 do names[position - from + 1] = text(position) end
  for i, name in ipairs(call('HMGET', MOVED, unpack(names))) do names[i] = name or names[i] end
  local states = call('HMGET', STATES, unpack(names))
  for i, state in ipairs(states) do
    if state and select(3, read_state(state, names[i])) ~= from + i - 1 then states[i] = false end
  end
  return names, states
end

local vacated = {}

local function vacate(name, position)
  if position ~= tonumber(name) then put(drop_move, text(position)) end
  vacated[floor(position / PAGE)] = true
end

local function drop_empty_pages()
  for page in pairs(vacated) do
    local _, states = jobs_between(page * PAGE, (page + 1) * PAGE)
    local empty = true
    for _, state in ipairs(states) do empty = empty and not state end
    if empty then call('ZREM', PAGES, text(page)) end
  end
end

local function reply_job(name, state, item, result)
  local size = #jobs
  jobs[size + 1], jobs[size + 2], jobs[size + 3], jobs[size + 4] = name, state, item, result
end

-- Returns about how many bytes it added to the reply.
local function reply_in_detail(name, state, detail)
  local item = detail >= WITH_BODY and call('HGET', ITEMS, name) or ''
  local result = detail >= WITH_RESULT and call('HGET', RESULTS, name) or ''
  reply_job(name, state, item, result)
  return #item + #result
end

-- Adding -----------------------------------------------------------------------------------------

local requests = {}
local FIRST_ITEM = 5

-- A running job keeps its version, which its holder needs.
local function unshelve(name, state, new_position)
  local stage, version, position, priority, cohort, worker, at, tail = read_state(state, name)
  if position >= queue.floor then return state end
  if stage ~= IS_RUNNING then version = version + 1 end
  state = pack(STATE, stage, version, new_position, priority, cohort, worker, at, tail)
  vacate(name, position)
  put(set_state, name, state)
  put(set_move, text(new_position), name)
  enter(name, stage, new_position, priority, cohort, at)
  return state
end

local function add_jobs()
  local tail = pack('<i8', now) .. string.rep('\0', 18)
  local fresh, fresh_priority, fresh_delay
  local added_names, added_states = {}, {}
  local first = queue.next
  for i = FIRST_ITEM, #ARGV do
    local item, position = ARGV[i], first + i - FIRST_ITEM
    local priority, delay, _, key = parse(ITEM, item)
    local name = key ~= '' and (added_names[key] or call('HGET', KEYS_, key))
    if name then
      marks[#marks + 1] = i - FIRST_ITEM
      reply_job(name, unshelve(name, added_states[key] or call('HGET', STATES, name), position), '', '')
    else
      local stage = delay > 0 and IS_DELAYED or IS_READY
      if priority ~= fresh_priority or delay ~= fresh_delay then
        fresh = pack(STATE, stage, 0, 0, priority, 0, 0, now + delay, tail)
        fresh_priority, fresh_delay = priority, delay
      end
      name = format('%d', position)
      put(set_state, name, fresh)
      put(set_item, name, item)
      if key ~= '' then
        put(set_key, key, name)
        added_names[key], added_states[key] = name, fresh
      end
      if delay > 0 then
        enter(name, stage, position, priority, 0, now + delay)
      else
        queue.ready = queue.ready + 1
        line_up(position, position, priority)
      end
    end
  end
  local given = #ARGV - FIRST_ITEM + 1
  queue.next, queue.total = first + given, queue.total + given - #marks
  for page = floor(first / PAGE), floor((queue.next - 1) / PAGE) do
    put(add_page, text(page), text(page))
  end
  return first
end

-- A client that lost the reply sends the same serial number again, and gets its receipt.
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

-- Members ----------------------------------------------------------------------------------------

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
  members = {text(id), write_member(member), 0}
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

-- Changing and claiming --------------------------------------------------------------------------

local FIRST_CHANGE, CHANGE, CHANGE_SIZE = 7, '<B' .. STATE:sub(2), 64

local function delete(name, position)
  local key = select(4, parse(ITEM, call('HGET', ITEMS, name)))
  if key ~= '' then put(drop_key, key) end
  put(drop_state, name)
  put(drop_item, name)
  put(drop_result, name)
  vacate(name, position)
  queue.total = queue.total - 1
end

-- Returns false if the job has changed meanwhile.
local function apply(name, old, change, revoked)
  local kind, stage, expected, _, _, cohort, _, delay, tail = parse(CHANGE, change)
  local old_stage, version, position, priority, old_cohort, worker = read_state(old, name)
  if version ~= expected then return false end
  leave(name, old_stage, position, old_cohort)
  if revoked and old_stage == IS_RUNNING then revoked[worker] = (revoked[worker] or 0) + 1 end
  if kind == DELETE then
    delete(name, position)
    return true
  end
  put(set_state, name,
      pack(STATE, stage, version + 1, position, priority, cohort, worker, now + delay, tail))
  if kind == SET_RESULT then
    put(set_result, name, change:sub(CHANGE_SIZE + 1))
  elseif kind == DROP_RESULT then
    put(drop_result, name)
  end
  if position >= queue.floor then
    enter(name, stage, position, priority, cohort, now + delay)
    if stage >= IS_DONE then queue.ended_at = now end
    if stage >= IS_DONE and stage ~= IS_CANCELLED then queue.finished = queue.finished + 1 end
    signal = signal or stage < IS_RUNNING or queue.concurrency > 0
  end
  return true
end

-- The arguments are the jobs' names, and then their changes.
local function apply_all(size, from_outside)
  local revoked = from_outside and {}
  local states = call('HMGET', STATES, unpack(ARGV, FIRST_CHANGE, FIRST_CHANGE + size - 1))
  for i = 1, size do
    local at = FIRST_CHANGE + i - 1
    if not (states[i] and apply(ARGV[at], states[i], ARGV[at + size], revoked)) then
      marks[#marks + 1] = i - 1
    end
  end
  flush()
  for id, taken in pairs(revoked or {}) do
    local member = read_member(id)
    if member then
      member.revoked = member.revoked + taken
      write_member(member)
    end
  end
end

local function promote_due()
  local names = call('ZRANGEBYSCORE', DELAYED, '-inf', text(now), 'LIMIT', '0', text(BATCH))
  if #names == 0 then return end
  for i, state in ipairs(call('HMGET', STATES, unpack(names))) do
    local name = names[i]
    local stage, version, position, priority, cohort, worker, at, tail = read_state(state, name)
    leave(name, stage, position, cohort)
    put(set_state, name,
        pack(STATE, IS_READY, version + 1, position, priority, cohort, worker, at, tail))
    enter(name, IS_READY, position, priority, cohort, at)
  end
  flush()
end

local function allowance(wanted)
  local allowed = min(wanted, queue.ready)
  if queue.concurrency > 0 then allowed = min(allowed, queue.concurrency - queue.running) end
  if queue.rate > 0 then
    local due = now - max(queue.rate_at, now - RATE_SLACK)
    allowed = min(allowed, due < 0 and 0 or floor(due / rate_interval()) + 1)
  end
  return allowed
end

-- Takes those of the named jobs that are ready: suspects, or else jobs at the given positions.
local function take(names, positions, worker)
  local holder = text(worker)
  local states, items = call('HMGET', STATES, unpack(names)), call('HMGET', ITEMS, unpack(names))
  local taken, seen = 0, {}
  for i, name in ipairs(names) do
    if states[i] and not seen[name] then
      local stage, version, position, priority, cohort, _, _, tail = read_state(states[i], name)
      if stage == IS_READY and (not positions or (cohort == 0 and position == positions[i])) then
        local state = pack(STATE, IS_RUNNING, version + 1, position, priority, cohort, worker, now, tail)
        seen[name], taken = true, taken + 1
        if cohort ~= 0 then put(unsuspect, name) end
        put(set_state, name, state)
        put(add_running, holder, name)
        reply_job(name, state, items[i], '')
      end
    end
  end
  queue.ready, queue.running = queue.ready - taken, queue.running + taken
  flush()
  return taken
end

local function take_suspects(allowed, worker, suspects, cohort)
  local first = call('ZRANGE', SUSPECTS, '0', '0', 'WITHSCORES')[2]
  local room = first and min(allowed, min(cohort, max(tonumber(first), 1)) - suspects) or 0
  return room > 0 and take(call('ZRANGE', SUSPECTS, '0', text(room - 1)), nil, worker) or 0
end

-- Removes up to `wanted` jobs from the first `entries` of `ready`, and returns their names and
-- positions.
local function pop_ready(wanted, entries)
  local runs = call('ZRANGE', READY, '0', text(entries - 1), 'WITHSCORES')
  local names, positions, size, used = {}, {}, 0, 0
  while size < wanted and used * 2 < #runs do
    used = used + 1
    local position, number, length = parse(RUN, runs[used * 2 - 1])
    local part = min(length, wanted - size)
    for i = 0, part - 1 do
      size = size + 1
      names[size], positions[size] = format('%d', number + i), position + i
    end
    if part < length then
      put(add_ready, runs[used * 2], pack(RUN, position + part, number + part, length - part))
    end
  end
  if used > 0 then call('ZREMRANGEBYRANK', READY, '0', text(used - 1)) end
  return names, positions
end

-- Skipping stale entries is bounded, so that a claim after a mass cancel cannot stall the server.
local function take_ready(allowed, worker)
  local MOST_ROUNDS = 128
  local taken = 0
  for round = 1, MOST_ROUNDS do
    if taken == allowed then return taken end
    local names, positions = pop_ready(allowed - taken, round == 1 and 2 or allowed - taken)
    if #names == 0 then return taken end
    taken = taken + take(names, positions, worker)
  end
  claim_in = 0
  return taken
end

local function claim(worker, wanted, suspects, cohort)
  if queue.delayed > 0 then promote_due() end
  local allowed, taken = allowance(wanted), 0
  if allowed > 0 then
    taken = take_suspects(allowed, worker, suspects, cohort)
    taken = taken + take_ready(allowed - taken, worker)
  end
  if taken > 0 and queue.started_at == 0 then queue.started_at = now end
  if taken > 0 and queue.rate > 0 then
    queue.rate_at = max(queue.rate_at, now - RATE_SLACK) + taken * rate_interval()
  end
  if queue.rate > 0 and queue.ready > 0 and queue.rate_at > now then
    claim_in = queue.rate_at - now
  elseif queue.delayed > 0 and claim_in < 0 then
    claim_in = max(call('ZRANGE', DELAYED, '0', '0', 'WITHSCORES')[2] - now, 0)
  end
end

function requests.exchange(worker, wanted, suspects, cohort, size)
  local member = worker ~= 0 and read_member(worker)
  if worker ~= 0 and (not member or member.evicted ~= 0) then return STALE end
  if size > 0 then apply_all(size, worker == 0) end
  if wanted > 0 and queue.paused == 0 then claim(worker, wanted, suspects, cohort) end
end

-- Settings ---------------------------------------------------------------------------------------

function requests.pause(paused) queue.paused, signal = paused, true end

function requests.limit(concurrency, rate, keep, period)
  queue.concurrency, queue.rate, queue.keep, queue.period = concurrency, rate, keep, period
  queue.rate_at, signal = min(queue.rate_at, now + rate_interval()), true
end

function requests.shelve()
  for stage = IS_READY, IS_CANCELLED do queue[FIELDS[stage + 1]] = 0 end
  queue.floor, queue.added_at, was_busy = queue.next, now, false
  queue.loose, queue.started_at, queue.ended_at, queue.finished = 0, 0, 0, 0
  call('UNLINK', READY, SUSPECTS, DELAYED)
end

-- Reading ----------------------------------------------------------------------------------------

local reads = {}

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
    local names, states = jobs_between(cursor, min((page + 1) * PAGE, to))
    for i, state in ipairs(states) do
      if state then
        local stage = state:byte()
        if #jobs == limit * 4 or size >= BATCH_BYTES then return end
        if follow == 1 and stage < IS_DONE then
          blocked = 1
          return
        end
        if bit.band(stages, bit.lshift(1, stage)) ~= 0 then
          size = size + reply_in_detail(names[i], state, detail)
        end
      end
      cursor = cursor + 1
    end
  end
  if #pages < MOST_PAGES then cursor = to end
end

function reads.find(number, detail)
  local name = number ~= 0 and ARGV[2] or call('HGET', KEYS_, ARGV[4])
  local state = name and call('HGET', STATES, name)
  if state then reply_in_detail(name, state, detail) end
end

function reads.held(id)
  local names = call('ZRANGEBYSCORE', RUNNING, text(id), text(id))
  for from = 1, #names, BATCH do
    local states = call('HMGET', STATES, unpack(names, from, min(from + BATCH - 1, #names)))
    for i, state in ipairs(states) do reply_job(names[from + i - 1], state, '', '') end
  end
end

function reads.summary(with_members, detailed)
  local fields = with_members == 1 and call('HGETALL', MEMBERS) or {}
  for i = 1, #fields, 2 do
    local size = #members
    members[size + 1], members[size + 2] = fields[i], fields[i + 1]
    members[size + 3] = detailed == 1 and count_held(fields[i]) or 0
  end
  for _, key in ipairs(detailed == 1 and KEYS or {}) do
    bytes = bytes + (tonumber(redis.pcall('MEMORY', 'USAGE', key)) or 0)
  end
end

-- The request ------------------------------------------------------------------------------------

local MOST_NUMBERS = 7
local numbers = {}
for i = 1, MOST_NUMBERS do numbers[i] = tonumber(ARGV[i + 1] or 0) or 0 end

if reads[ARGV[1]] then
  reads[ARGV[1]](unpack(numbers))
else
  local refusal = requests[ARGV[1]](unpack(numbers))
  if refusal then return redis.error_reply(refusal) end
  flush()
  drop_empty_pages()
  save_queue()
end

local header = {now, claim_in, bytes, blocked, cursor}
for i = 1, #FIELDS - 1 do header[#header + 1] = queue[FIELDS[i]] end
return {header, jobs, members, marks}
