-- What comes before each request that writes.

local function check_allowed(command, ...)
  if redis.acl_check_cmd(command, ...) then return nil end
  return 'NOPERM this user may not run ' .. command .. ', which eddy needs'
end

-- Redis does not roll back a script that a permission stops, so the commands that may come after
-- the first write are checked before it. Redis has checked the keys already.
local function check_permissions()
  local refusal = check_allowed('HSET', META, '', '') or check_allowed('ZADD', READY, '0', '') or
    check_allowed('XADD', SIGNAL, '*', '', '') or RECEIPT and check_allowed('SET', RECEIPT, '')
  -- Each check is a hundredth of a small addition, which needs no more unless it unshelves.
  if refusal or (RECEIPT and queue.floor == 1) then return refusal end
  return check_allowed('HGET', META, '') or check_allowed('HDEL', META, '') or
    check_allowed('ZREM', READY, '') or check_allowed('ZRANGE', READY, '0', '0') or
    check_allowed('UNLINK', READY) or check_allowed('ZPOPMIN', READY) or
    check_allowed('ZRANGEBYSCORE', READY, '0', '0')
end

-- If the clock has been set back, what waits for a moment on it must not wait that much longer.
-- Only the jobs that are due first are moved, so that a huge backlog cannot stall the server.
local function follow_clock_back()
  local MOST_MOVED = 100000
  local step = max(queue.added_at, queue.ended_at) - now
  if step <= CLOCK_STEP then return end
  local delayed = call('ZRANGE', DELAYED, '0', text(MOST_MOVED - 1), 'WITHSCORES')
  for i = 1, #delayed, 2 do
    local number, due = tonumber(delayed[i]), delayed[i + 1] - step
    local stage, version, position, priority, cohort, worker, _, tail =
      parse(STATE, get_state(number))
    set_state(number, pack(STATE, stage, version + 1, position, priority, cohort, worker, due, tail))
    put(add_delayed, text(due), delayed[i])
  end
  flush()
  queue.added_at, queue.ended_at = min(queue.added_at, now), min(queue.ended_at, now)
  queue.started_at, signal = min(queue.started_at, now), true
end
