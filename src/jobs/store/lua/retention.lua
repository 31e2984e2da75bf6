-- Finding the jobs that `keep` and `keep_failed` count, without a look at the others. While one of
-- the two is set, its index lists each page that has such a job, and maybe some that have none.

local function update_index(index, was_kept, is_kept)
  if is_kept and not was_kept then call('ZUNIONSTORE', index, '1', PAGES) end
  if was_kept and not is_kept then call('UNLINK', index) end
end

-- A client of format 1 would not keep the indexes up, so the queue leaves that format here.
local function set_retention(keep, keep_failed)
  local indexed = queue.format >= FORMAT_WITH_RETENTION
  if keep > 0 or keep_failed > 0 then
    local refusal = check_allowed('ZUNIONSTORE', DONE_PAGES, '1', PAGES)
    if refusal then return refusal end
    queue.format = FORMAT_WITH_RETENTION
  end
  update_index(DONE_PAGES, indexed and queue.keep > 0, keep > 0)
  update_index(FAILED_PAGES, indexed and queue.keep_failed > 0, keep_failed > 0)
  queue.keep, queue.keep_failed = keep, keep_failed
end

-- Adds the jobs of a page that the index is for to the reply, up to the limit. Most pages of a new
-- index have none, so the look is kept quick: in a queue that never shelved, positions are numbers.
local function reply_from_page(page, unsuccessful, limit)
  local from, to = max(page * PAGE, queue.floor), (page + 1) * PAGE
  local moved = queue.floor > 1 and from < to and jobs_between(from, to)
  local known, counted
  for position = from, to - 1 do
    local number = not moved and position or moved and moved[position - from + 1]
    local state = number and get_state(number)
    if state ~= known then
      local stage = state and state:byte() or IS_READY
      known, counted = state, stage >= IS_DONE and (stage > IS_DONE) == (unsuccessful == 1)
    end
    if counted and replied < limit then reply_in_detail(number, 0) end
  end
end

function requests.earliest(unsuccessful, limit)
  local MOST_PAGES = 32
  local refusal = set_retention(queue.keep, queue.keep_failed)
  if refusal then return refusal end
  local index = unsuccessful == 1 and FAILED_PAGES or DONE_PAGES
  local pages = call('ZRANGE', index, '0', text(MOST_PAGES - 1))
  for _, page in ipairs(pages) do
    local before = replied
    reply_from_page(page, unsuccessful, limit)
    if replied == before then put(unsuccessful == 1 and drop_failed_page or drop_done_page, page) end
    if replied == limit then break end
  end
  more = (#pages == MOST_PAGES or replied == limit) and 1 or 0
end
