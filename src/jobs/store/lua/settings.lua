-- A queue's settings.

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
