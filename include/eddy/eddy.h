/* Everything that a program on libeddy needs. base.h states the conventions. */
#ifndef EDDY_H
#define EDDY_H

#include <eddy/channel.h>
#include <eddy/cleanup.h>
#include <eddy/dns.h>
#include <eddy/domain.h>
#include <eddy/embed.h>
#include <eddy/error.h>
#include <eddy/file.h>
#include <eddy/flow.h>
#include <eddy/fs.h>
#include <eddy/generator.h>
#include <eddy/hot_flow.h>
#include <eddy/inspect.h>
#include <eddy/io.h>
#include <eddy/local.h>
#include <eddy/loop.h>
#include <eddy/main.h>
#include <eddy/net.h>
#include <eddy/pool.h>
#include <eddy/port.h>
#include <eddy/process.h>
#include <eddy/promise.h>
#include <eddy/queue.h>
#include <eddy/retry.h>
#include <eddy/scope.h>
#include <eddy/select.h>
#include <eddy/signal.h>
#include <eddy/stream.h>
#include <eddy/sync.h>
#include <eddy/task.h>
#include <eddy/terminal.h>
#include <eddy/timer.h>
#include <eddy/udp.h>
#include <eddy/watch.h>

#endif
