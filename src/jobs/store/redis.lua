-- Every request to one queue on Redis. store.h says what each does, and docs/job-stores.md what the
-- keys hold. ARGV[1] names the request. The reply is {header, jobs, members, marks}.
--
-- A call into Redis costs several times what one more argument does, so writes are gathered.

local META, STATES, BODIES, LARGE, RESULTS, BY_KEY, READY, SUSPECTS, DELAYED, RUNNING, PAGES, MOVED,
      MEMBERS, SIGNAL, RECEIPT = unpack(KEYS)
local call, pack, parse, format = redis.call, struct.pack, struct.unpack, string.format
local min, max, floor = math.min, math.max, math.floor

local FORMAT = 1
local BATCH, BATCH_BYTES = 2048, 4194304
local PAGE, SHEET, LARGEST_IN_SHEET = 128, 16, 256
local RATE_SLACK, NEW_WORK = 10000, 10000000
local IS_READY, IS_DELAYED, IS_RUNNING, IS_DONE, IS_CANCELLED = 0, 1, 2, 3, 5
local SET_RESULT, DROP_RESULT, DELETE = 1, 2, 3
local WITH_BODY, WITH_RESULT = 1, 2

-- stage, version, position, priority, cohort, worker, at, and a tail that only clients read
local STATE, STATE_SIZE = '<BI4i8i4i4i8i8c26', 63
-- priority, delay, the job's policy (which only clients read), and the key; the item follows
local BODY = '<i4i8' .. string.rep('x', 20) .. 'Hc0'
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
local undelay = gathered('ZREM', DELAYED)
local unsuspect = gathered('ZREM', SUSPECTS)
local unrun = gathered('ZREM', RUNNING)
local drop_large, set_large = gathered('HDEL', LARGE), gathered('HSET', LARGE)
local drop_result, set_result = gathered('HDEL', RESULTS), gathered('HSET', RESULTS)
local drop_key, set_key = gathered('HDEL', BY_KEY), gathered('HSET', BY_KEY)
local drop_move, set_move = gathered('HDEL', MOVED), gathered('HSET', MOVED)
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

-- Sheets -----------------------------------------------------------------------------------------

-- A field in a large hash costs more time and memory than the rest of a job, so SHEET neighbours
-- share one. Returns functions to get and set a job's entry, which is false if it has none, and to
-- save what was set.
local function sheets_in(key)
  local drop, write = gathered('HDEL', key), gathered('HSET', key)
  local sheets, changed, first_unused = {}, {}, queue.next

  local function load(index)
    local packed = index * SHEET < first_unused and call('HGET', key, text(index))
    local sheet = packed and cmsgpack.unpack(packed) or {}
    for slot = #sheet + 1, SHEET do sheet[slot] = false end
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
    for index, sheet in pairs(changed) do
      local packed = cmsgpack.pack(sheet)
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

-- States and indexes -----------------------------------------------------------------------------

-- A position of 0 stands for the job's number, so that new jobs can share one state string.
local function read_state(state, number)
  local stage, version, position, priority, cohort, worker, at, tail = parse(STATE, state)
  return stage, version, position == 0 and number or position, priority, cohort, worker, at, tail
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

-- Counts and indexes a job that is neither shelved nor being claimed.
local function enter(number, stage, position, priority, cohort, at)
  count(stage, 1)
  if stage == IS_DELAYED then
    put(add_delayed, text(at), text(number))
  elseif stage == IS_READY and cohort ~= 0 then
    put(add_suspect, text(cohort), text(number))
  elseif stage == IS_READY then
    line_up(number, position, priority)
  end
end

-- An entry in `ready` is left behind, for a claim to skip.
local function leave(number, stage, position, cohort)
  if position >= queue.floor then count(stage, -1) end
  if stage == IS_RUNNING then
    put(unrun, text(number))
  elseif stage == IS_DELAYED then
    put(undelay, text(number))
  elseif stage == IS_READY and cohort ~= 0 then
    put(unsuspect, text(number))
  end
end

-- Returns the number of the job at each of some positions, or false where there is none.
local function jobs_between(from, to)
  local positions = {}
  for position = from, to - 1 do positions[position - from + 1] = text(position) end
  local numbers = call('HMGET', MOVED, unpack(positions))
  for i, moved in ipairs(numbers) do
    local position = from + i - 1
    local number = tonumber(moved) or position
    local state = get_state(number)
    numbers[i] = state and select(3, read_state(state, number)) == position and number
  end
  return numbers
end

local vacated = {}

local function vacate(number, position)
  if position ~= number then put(drop_move, text(position)) end
  vacated[floor(position / PAGE)] = true
end

local function drop_empty_pages()
  for page in pairs(vacated) do
    local empty = true
    for _, number in ipairs(jobs_between(page * PAGE, (page + 1) * PAGE)) do
      empty = empty and not number
    end
    if empty then call('ZREM', PAGES, text(page)) end
  end
end

local function reply_job(number, state, body, result)
  local size = #jobs
  jobs[size + 1], jobs[size + 2], jobs[size + 3], jobs[size + 4] = number, state, body, result
end

-- Returns about how many bytes it added to the reply.
local function reply_in_detail(number, detail)
  local body = detail >= WITH_BODY and get_body(number) or ''
  local result = detail >= WITH_RESULT and call('HGET', RESULTS, text(number)) or ''
  reply_job(number, get_state(number), body, result)
  return #body + #result
end

-- Adding -----------------------------------------------------------------------------------------

local requests = {}
local FIRST_BODY = 5

-- A running job keeps its version, which its holder needs.
local function unshelve(number, new_position)
  local stage, version, position, priority, cohort, worker, at, tail = read_state(get_state(number), number)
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

-- Changing and claiming --------------------------------------------------------------------------

local FIRST_CHANGE, CHANGE, CHANGE_SIZE = 6, '<i8B' .. STATE:sub(2), 9 + STATE_SIZE

local function delete(number, position)
  local _, _, key = parse(BODY, get_body(number))
  if key ~= '' then put(drop_key, key) end
  if get_small_body(number) then set_small_body(number, false) else put(drop_large, text(number)) end
  set_state(number, false)
  put(drop_result, text(number))
  vacate(number, position)
  queue.total = queue.total - 1
end

-- Returns false if the job has changed meanwhile.
local function apply(change, revoked)
  local number, kind, stage, expected, _, _, cohort, _, delay, tail = parse(CHANGE, change)
  local old = get_state(number)
  if not old then return false end
  local old_stage, version, position, priority, old_cohort, worker = read_state(old, number)
  if version ~= expected then return false end
  leave(number, old_stage, position, old_cohort)
  if revoked and old_stage == IS_RUNNING then revoked[worker] = (revoked[worker] or 0) + 1 end
  if kind == DELETE then
    delete(number, position)
    return true
  end
  set_state(number, pack(STATE, stage, version + 1, position, priority, cohort, worker, now + delay, tail))
  if kind == SET_RESULT then
    put(set_result, text(number), change:sub(CHANGE_SIZE + 1))
  elseif kind == DROP_RESULT then
    put(drop_result, text(number))
  end
  if position >= queue.floor then
    enter(number, stage, position, priority, cohort, now + delay)
    if stage >= IS_DONE then queue.ended_at = now end
    if stage >= IS_DONE and stage ~= IS_CANCELLED then queue.finished = queue.finished + 1 end
    signal = signal or stage < IS_RUNNING or queue.concurrency > 0
  end
  return true
end

local function apply_all(from_outside)
  local revoked = from_outside and {}
  for i = FIRST_CHANGE, #ARGV do
    if not apply(ARGV[i], revoked) then marks[#marks + 1] = i - FIRST_CHANGE end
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
  for _, name in ipairs(call('ZRANGEBYSCORE', DELAYED, '-inf', text(now), 'LIMIT', '0', text(BATCH))) do
    local number = tonumber(name)
    local stage, version, position, priority, cohort, worker, at, tail = read_state(get_state(number), number)
    leave(number, stage, position, cohort)
    set_state(number, pack(STATE, IS_READY, version + 1, position, priority, cohort, worker, at, tail))
    enter(number, IS_READY, position, priority, cohort, at)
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

local claimed, claimed_bytes = 0, 0

-- Claims a job if it is ready: a suspect, or else an ordinary job that is still at `place`.
local function take(number, place, worker, holder)
  local state = get_state(number)
  if not state then return end
  local stage, version, position, priority, cohort, _, _, tail = read_state(state, number)
  if stage ~= IS_READY or (place and (cohort ~= 0 or position ~= place)) then return end
  local name = text(number)
  state = pack(STATE, IS_RUNNING, version + 1, position, priority, cohort, worker, now, tail)
  set_state(number, state)
  if cohort ~= 0 then put(unsuspect, name) end
  put(add_running, holder, name)
  local body = get_body(number)
  claimed, claimed_bytes = claimed + 1, claimed_bytes + #body
  reply_job(number, state, body, '')
end

local function take_suspects(allowed, worker, suspects, cohort)
  local first = call('ZRANGE', SUSPECTS, '0', '0', 'WITHSCORES')[2]
  local room = first and min(allowed, min(cohort, max(tonumber(first), 1)) - suspects) or 0
  for _, name in ipairs(room > 0 and call('ZRANGE', SUSPECTS, '0', text(room - 1)) or {}) do
    if claimed_bytes < BATCH_BYTES then take(tonumber(name), nil, worker, text(worker)) end
  end
end

-- Skipping stale entries is bounded, so that a claim after a mass cancel cannot stall the server.
local function take_ready(allowed, worker)
  local holder, budget = text(worker), 4 * BATCH
  while claimed < allowed and claimed_bytes < BATCH_BYTES and budget > 0 do
    local run, score = unpack(call('ZPOPMIN', READY))
    if not run then return end
    local position, number, length = parse(RUN, run)
    local used = 0
    while used < length and claimed < allowed and claimed_bytes < BATCH_BYTES do
      take(number + used, position + used, worker, holder)
      used = used + 1
    end
    if used < length then
      call('ZADD', READY, score, pack(RUN, position + used, number + used, length - used))
    end
    budget = budget - used
  end
  if budget <= 0 or claimed_bytes >= BATCH_BYTES then claim_in = 0 end
end

local function count_claimed()
  queue.ready, queue.running = queue.ready - claimed, queue.running + claimed
  if queue.started_at == 0 then queue.started_at = now end
  if queue.rate > 0 then
    queue.rate_at = max(queue.rate_at, now - RATE_SLACK) + claimed * rate_interval()
  end
end

local function claim(worker, wanted, suspects, cohort)
  if queue.delayed > 0 then promote_due() end
  local allowed = allowance(wanted)
  if allowed > 0 then
    take_suspects(allowed, worker, suspects, cohort)
    take_ready(allowed, worker)
  end
  if claimed > 0 then count_claimed() end
  if queue.rate > 0 and queue.ready > 0 and queue.rate_at > now then
    claim_in = queue.rate_at - now
  elseif queue.delayed > 0 and claim_in < 0 then
    claim_in = max(call('ZRANGE', DELAYED, '0', '0', 'WITHSCORES')[2] - now, 0)
  end
end

function requests.exchange(worker, wanted, suspects, cohort)
  local member = worker ~= 0 and read_member(worker)
  if worker ~= 0 and (not member or member.evicted ~= 0) then return STALE end
  apply_all(worker == 0)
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
    for _, number in ipairs(jobs_between(cursor, min((page + 1) * PAGE, to))) do
      if number then
        local stage = get_state(number):byte()
        if #jobs == limit * 4 or size >= BATCH_BYTES then return end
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
  if number == 0 then number = tonumber(call('HGET', BY_KEY, ARGV[4])) end
  if number and get_state(number) then reply_in_detail(number, detail) end
end

function reads.held(id)
  for _, name in ipairs(call('ZRANGEBYSCORE', RUNNING, text(id), text(id))) do
    reply_in_detail(tonumber(name), 0)
  end
end

function reads.summary(with_members, detailed)
  local fields = with_members == 1 and call('HGETALL', MEMBERS) or {}
  for i = 1, #fields, 2 do
    local size = #members
    members[size + 1], members[size + 2] = tonumber(fields[i]), fields[i + 1]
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
  save_states()
  save_bodies()
  flush()
  drop_empty_pages()
  save_queue()
end

local header = {now, claim_in, bytes, blocked, cursor}
for i = 1, #FIELDS - 1 do header[#header + 1] = queue[FIELDS[i]] end
return {header, jobs, members, marks}
