-- Changing jobs, and claiming them.

-- One argument has all the changes, each a job_change of store.h: the job's number, an ORDER, and
-- the tail of its new state. The results of those that set one follow, an argument each.
local CHANGES, CHANGE, CHANGE_SIZE = 3, '<i8c51c26', 85
-- What to write: kind, stage, cohort, worker, delay. Then what the job must still have, or else the
-- change is skipped: version, stage, worker, at, added_at.
local ORDER = '<BBi4i8i8I4Bi8i8i8'
local STATE_TO_ADDED_AT = STATE_HEAD .. 'i8'

local function delete(number, position)
  local _, _, key = parse(BODY, get_body(number))
  if key ~= '' then put(drop_key, key) end
  if get_small_body(number) then
    set_small_body(number, false)
  else
    put(drop_large, text(number))
  end
  set_state(number, false)
  put(drop_result, text(number))
  vacate(number, position)
  queue.total = queue.total - 1
end

local function arrive(number, stage, position, priority, cohort, at)
  enter(number, stage, position, priority, cohort, at)
  if stage ~= IS_READY then queue.ended_at = now end
  if stage >= IS_DONE and stage ~= IS_CANCELLED then queue.finished = queue.finished + 1 end
  signal = signal or stage < IS_RUNNING or queue.concurrency > 0
end

-- Consecutive jobs mostly have the same ORDER and the same state, which are then parsed only once.
-- A running job that is changed `from_outside` counts as revoked, which a renewal reports.
local function apply_changes(from_outside)
  local changes, result_index = ARGV[CHANGES], CHANGES
  local known_order, kind, stage, cohort, worker, delay
  local from_version, from_stage, from_worker, from_at, from_added_at, unchanged
  local known_old, old_stage, version, stored_position, priority, old_cohort, old_worker, head
  for offset = 1, #changes, CHANGE_SIZE do
    local number, order, tail = parse(CHANGE, changes, offset)
    local old = get_state(number)
    if order ~= known_order then
      known_order, known_old = order, nil
      kind, stage, cohort, worker, delay, from_version, from_stage, from_worker, from_at,
        from_added_at = parse(ORDER, order)
    end
    if old and old ~= known_old then
      known_old = old
      local at, added_at
      old_stage, version, stored_position, priority, old_cohort, old_worker, at, added_at =
        parse(STATE_TO_ADDED_AT, old)
      unchanged = version == from_version and old_stage == from_stage and
                  old_worker == from_worker and at == from_at and added_at == from_added_at
      head = pack(STATE_HEAD, stage, version + 1, stored_position, priority, cohort, worker,
                  now + delay)
    end
    if kind == SET_RESULT then result_index = result_index + 1 end
    if not (old and unchanged) then
      marks[#marks + 1] = (offset - 1) / CHANGE_SIZE
    else
      local position = stored_position == 0 and number or stored_position
      leave(number, old_stage, position, old_cohort)
      if old_stage == IS_RUNNING then tally(old_worker, number, -1, from_outside and 1 or 0) end
      if kind == DELETE then
        delete(number, position)
      else
        set_state(number, head .. tail)
        if kind == SET_RESULT then put(set_result, text(number), ARGV[result_index]) end
        if kind == DROP_RESULT then put(drop_result, text(number)) end
        if position >= queue.floor then
          arrive(number, stage, position, priority, cohort, now + delay)
        end
      end
    end
  end
end

local function promote_due()
  local due = call('ZRANGEBYSCORE', DELAYED, '-inf', text(now), 'LIMIT', '0', text(BATCH))
  for _, name in ipairs(due) do
    local number = tonumber(name)
    local stage, version, position, priority, cohort, worker, at, tail =
      read_state(get_state(number), number)
    leave(number, stage, position, cohort)
    set_state(number,
              pack(STATE, IS_READY, version + 1, position, priority, cohort, worker, at, tail))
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
local last_ready, last_position, last_cohort, last_running

-- Claims a job if it is ready: a suspect, or else an ordinary job that is still at `place`.
local function take(number, place, worker)
  local state = get_state(number)
  if not state then return end
  if state ~= last_ready then
    local stage, version, position, priority, cohort, _, _, tail = parse(STATE, state)
    if stage ~= IS_READY then return end
    last_ready, last_position, last_cohort = state, position, cohort
    last_running =
      pack(STATE, IS_RUNNING, version + 1, position, priority, cohort, worker, now, tail)
  end
  local position = last_position == 0 and number or last_position
  if place and (last_cohort ~= 0 or position ~= place) then return end
  set_state(number, last_running)
  if last_cohort ~= 0 then put(drop_suspect, text(number)) end
  tally(worker, number, 1, 0)
  local body = get_body(number)
  claimed, claimed_bytes = claimed + 1, claimed_bytes + #body
  reply_job(number, last_running, body, '')
end

local function take_suspects(allowed, worker, suspects, cohort)
  local first = call('ZRANGE', SUSPECTS, '0', '0', 'WITHSCORES')[2]
  local room = first and min(allowed, min(cohort, max(tonumber(first), 1)) - suspects) or 0
  for _, name in ipairs(room > 0 and call('ZRANGE', SUSPECTS, '0', text(room - 1)) or {}) do
    if claimed_bytes < BATCH_BYTES then take(tonumber(name), nil, worker) end
  end
end

-- Skipping stale entries is bounded, so that a claim after a mass cancel cannot stall the server.
local function take_ready(allowed, worker)
  local budget = 4 * BATCH
  while claimed < allowed and claimed_bytes < BATCH_BYTES and budget > 0 do
    local run, score = unpack(call('ZPOPMIN', READY))
    if not run then return end
    local position, number, length = parse(RUN, run)
    local used = 0
    while used < length and claimed < allowed and claimed_bytes < BATCH_BYTES do
      take(number + used, position + used, worker)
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
  local holder = worker ~= 0 and read_holder(worker)
  -- A worker that was taken for dead may neither record nor claim: see ../../recover.c.
  if worker ~= 0 and (not holder or holder.evicted ~= 0) then return STALE end
  apply_changes(worker == 0)
  flush()
  if wanted > 0 and queue.paused == 0 then claim(worker, wanted, suspects, cohort) end
end
