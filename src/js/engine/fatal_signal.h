/* SIGHUP, SIGINT and SIGTERM, where nothing handles or ignores them. Any thread. */
#ifndef EDDY_JS_FATAL_SIGNAL_H
#define EDDY_JS_FATAL_SIGNAL_H

#include <stdbool.h>

/* From now on, each of them first takes the terminal out of raw mode, and gives queued output up
 * to 2 s. The thread that it interrupts stands still meanwhile. A repeat kills at once. */
void eddy__js_fatal_signals_catch(void);

/* Between these two, this thread holds what the output's writer needs, so it runs on. If such a
 * signal has come, the second does not return. */
void eddy__js_fatal_signals_defer(void);
void eddy__js_fatal_signals_allow(void);

/* True once such a signal has come. */
bool eddy__js_is_dying(void);

#endif
