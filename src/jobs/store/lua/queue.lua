-- The files of this folder are joined into the scripts that serve the requests to a queue. store.h
-- says what each request does, and docs/job-stores.md what the keys hold. This file comes first,
-- and main.lua last.
--
-- A sheet is one hash field with the records of 16 consecutive jobs (storage.lua). A page is a
-- range of 128 positions, by which scans skip what was deleted. A run is a range of ready jobs.

local META, STATES, BODIES, LARGE, RESULTS, BY_KEY, READY, SUSPECTS, DELAYED, RUNNING, PAGES, MOVED,
      MEMBERS, SIGNAL, DONE_PAGES, FAILED_PAGES, RECEIPT = unpack(KEYS)
local call, pack, parse, format = redis.call, struct.pack, struct.unpack, string.format
local min, max, floor = math.min, math.max, math.floor

local FORMAT, FORMAT_WITH_RETENTION = 2, 2
local BATCH, BATCH_BYTES = 2048, 4194304
local PAGE, SHEET, LARGEST_IN_SHEET = 128, 16, 256
local RATE_SLACK, NEW_WORK, CLOCK_STEP = 10000, 10000000, 1000000
local IS_READY, IS_DELAYED, IS_RUNNING, IS_DONE, IS_CANCELLED = 0, 1, 2, 3, 5
local SET_RESULT, DROP_RESULT, DELETE = 1, 2, 3
local WITH_BODY, WITH_RESULT = 1, 2

-- stage, version, position, priority, cohort, worker, at, and a tail that only clients read
local STATE, STATE_HEAD = '<BI4i8i4i4i8i8c26', '<BI4i8i4i4i8i8'
-- priority, delay, the job's policy (which only clients read), and the key; the item follows
local BODY = '<i4i8' .. string.rep('x', 20) .. 'Hc0'
-- expires_at, revoked, held, evicted; the holder's JSON follows
local HOLDER, HOLDER_SIZE = '<i8i8i8B', 25
-- position, number, count: big-endian, so that Redis sorts runs of one priority by position
local RUN = '>I6I6I4'

-- Each takes the numbers that follow its name, and may return a refusal.
local requests, reads = {}, {}
local save_tallies -- nil in a script without leases.lua
local removed = false

local function text(number) return format('%d', number) end

local FIELDS = {'ready', 'delayed', 'running', 'done', 'failed', 'cancelled', 'total', 'floor',
  'next', 'stamp', 'loose', 'paused', 'concurrency', 'rate', 'period', 'keep', 'rate_at',
  'added_at', 'started_at', 'ended_at', 'finished', 'keep_failed', 'format'}

local stored = call('HMGET', META, unpack(FIELDS))
local queue = {}
for i = 1, #FIELDS do
  local value = (stored[i] or 0) + 0
  stored[i], queue[FIELDS[i]] = value, value
end
if queue.format > FORMAT then return redis.error_reply('EDDYFORMAT ' .. queue.format) end
queue.floor, queue.next = max(queue.floor, 1), max(queue.next, 1)

local clock = call('TIME')
local now = clock[1] * 1000000 + clock[2]
local was_busy = queue.ready + queue.delayed + queue.running > 0
local signal = false
-- The reply. `marks` has the indexes of the additions that existed, or of the changes skipped.
local jobs, holders, marks = {}, {}, {}
local claim_in, bytes, blocked, cursor, more = -1, 0, 0, 0, 0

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
  queue.format = max(queue.format, 1)
  local changed = {}
  for i = 1, #FIELDS do
    local value = queue[FIELDS[i]]
    if value ~= stored[i] then
      changed[#changed + 1], changed[#changed + 2] = FIELDS[i], text(value)
    end
  end
  if #changed > 0 then call('HSET', META, unpack(changed)) end
end

local function rate_interval()
  return queue.rate > 0 and math.ceil(queue.period / queue.rate) or 0
end
