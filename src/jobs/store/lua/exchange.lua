-- Changing jobs, and claiming them.

local FIRST_CHANGE, CHANGE, CHANGE_SIZE = 6, '<i8B' .. STATE:sub(2), 9 + STATE_SIZE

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

-- Returns false if the job has changed meanwhile.
local function apply(change, from_outside)
  local number, kind, stage, expected, _, _, cohort, worker, delay, tail = parse(CHANGE, change)
  local old = get_state(number)
  if not old then return false end
  local old_stage, version, position, priority, old_cohort, holder = parse(STATE_HEAD, old)
  if version ~= expected then return false end
  if position == 0 then position = number end
  leave(number, old_stage, position, old_cohort)
  if old_stage == IS_RUNNING then tally(holder, number, -1, from_outside and 1 or 0) end
  if kind == DELETE then
    delete(number, position)
    return true
  end
  set_state(number,
            pack(STATE, stage, version + 1, position, priority, cohort, worker, now + delay, tail))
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

-- Claims a job if it is ready: a suspect, or else an ordinary job that is still at `place`.
local function take(number, place, worker)
  local state = get_state(number)
  if not state then return end
  local stage, version, position, priority, cohort, _, _, tail = read_state(state, number)
  if stage ~= IS_READY or (place and (cohort ~= 0 or position ~= place)) then return end
  state = pack(STATE, IS_RUNNING, version + 1, position, priority, cohort, worker, now, tail)
  set_state(number, state)
  if cohort ~= 0 then put(unsuspect, text(number)) end
  tally(worker, number, 1, 0)
  local body = get_body(number)
  claimed, claimed_bytes = claimed + 1, claimed_bytes + #body
  reply_job(number, state, body, '')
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
  local member = worker ~= 0 and read_member(worker)
  if worker ~= 0 and (not member or member.evicted ~= 0) then return STALE end
  for i = FIRST_CHANGE, #ARGV do
    if not apply(ARGV[i], worker == 0) then marks[#marks + 1] = i - FIRST_CHANGE end
  end
  flush()
  if wanted > 0 and queue.paused == 0 then claim(worker, wanted, suspects, cohort) end
end
