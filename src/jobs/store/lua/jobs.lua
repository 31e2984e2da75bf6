-- A job's state, and the counts and indexes that follow from it.

-- A position of 0 stands for the job's number, so that neighbours can share one state string.
local function read_state(state, number)
  local stage, version, position, priority, cohort, worker, at, tail = parse(STATE, state)
  return stage, version, position == 0 and number or position, priority, cohort, worker, at, tail
end

local function count(stage, change)
  local field = FIELDS[stage + 1]
  queue[field] = queue[field] + change
end

-- Consecutive jobs of one priority share one entry in `ready`, a run.
local function line_up(number, position, priority)
  if position ~= run_position + run_count or number ~= run_number + run_count or
     priority ~= run_priority then
    end_run()
    run_position, run_number, run_priority = position, number, priority
  end
  run_count = run_count + 1
end

local last_ended_page, last_ended_stage

local function note_ended(write, stage, page)
  if page == last_ended_page and stage == last_ended_stage then return end
  last_ended_page, last_ended_stage = page, stage
  put(write, text(page), text(page))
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
  elseif stage == IS_DONE and queue.keep > 0 then
    note_ended(add_done_page, stage, floor(position / PAGE))
  elseif stage > IS_DONE and queue.keep_failed > 0 then
    note_ended(add_failed_page, stage, floor(position / PAGE))
  end
end

-- Undoes enter(). A run in `ready` is not split for one job: the claim that gets there skips it.
local function leave(number, stage, position, cohort)
  if position >= queue.floor then count(stage, -1) end
  if stage == IS_DELAYED then
    put(drop_delayed, text(number))
  elseif stage == IS_READY and cohort ~= 0 then
    put(drop_suspect, text(number))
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

-- A shuffled input touches a page for each job, so the look starts small and ends at the first find.
local function is_empty(page)
  local from, to, step = page * PAGE, (page + 1) * PAGE, 1
  while from < to do
    for _, number in ipairs(jobs_between(from, min(from + step, to))) do
      if number then return false end
    end
    from, step = from + step, step * 2
  end
  return true
end

local function drop_empty_pages()
  for page in pairs(vacated) do
    if is_empty(page) then call('ZREM', PAGES, text(page)) end
  end
end

local replied, reply_size, next_number, last_state, last_result = 0, 0

-- A number, a state and a result are followed by the bodies of the neighbours that share them.
local function reply_job(number, state, body, result)
  if number ~= next_number or state ~= last_state or result ~= last_result then
    jobs[reply_size + 1], jobs[reply_size + 2], jobs[reply_size + 3] = number, state, result
    reply_size, last_state, last_result = reply_size + 3, state, result
  end
  replied, reply_size, next_number = replied + 1, reply_size + 1, number + 1
  jobs[reply_size] = body
end

-- Returns about how many bytes it added to the reply.
local function reply_in_detail(number, detail)
  local body = detail >= WITH_BODY and get_body(number) or ''
  local result = detail >= WITH_RESULT and call('HGET', RESULTS, text(number)) or ''
  reply_job(number, get_state(number), body, result)
  return #body + #result
end
