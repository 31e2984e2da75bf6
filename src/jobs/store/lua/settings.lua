-- A queue's settings.

function requests.pause(paused) queue.paused, signal = paused, true end

function requests.limit(concurrency, rate, keep, period, keep_failed)
  local refusal = set_retention(keep < 0 and queue.keep or keep,
                                keep_failed < 0 and queue.keep_failed or keep_failed)
  if refusal then return refusal end
  if concurrency >= 0 then queue.concurrency = concurrency end
  if rate >= 0 then queue.rate, queue.period = rate, period end
  signal = true
end

function requests.shelve()
  for stage = IS_READY, IS_CANCELLED do queue[FIELDS[stage + 1]] = 0 end
  queue.floor, queue.added_at, was_busy = queue.next, now, false
  queue.loose, queue.started_at, queue.ended_at, queue.finished = 0, 0, 0, 0
  call('UNLINK', READY, SUSPECTS, DELAYED)
end
