/* Clean-up at the end of a block, so that an early return, such as EDDY_TRY()'s, leaks nothing.
 *
 *     char *line = malloc(size);
 *     EDDY_DEFER(free, line);
 *     EDDY_AUTO eddy_stream *peer = NULL;
 *     EDDY_TRY(eddy_connect(address, NULL, &peer));
 *     EDDY_TRY(eddy_write(peer, request, length));
 *     return eddy_close(EDDY_MOVE(peer));
 *
 * Clean-ups and the block's scopes end in the reverse of their order, however the block is left:
 * at its end, or by return, break, continue or goto, but not by longjmp() or exit(). They leave the
 * current error and errno as they were. A `goto` that jumps past one does not compile.
 *
 * Declare what a scope's tasks use before the EDDY_SCOPE(), so that the tasks end first. */
#ifndef EDDY_CLEANUP_H
#define EDDY_CLEANUP_H

#include <eddy/base.h>

EDDY_BEGIN_DECLS

/* Calls `function(argument)` at the end of the block, and ignores the result. Any thread.
 *
 *     EDDY_DEFER(fclose, file);
 *     EDDY_DEFER(close, fd);
 *
 * The argument is evaluated here, as in Go, so defer after the call that gives it has succeeded. A
 * later assignment, realloc() or EDDY_MOVE() does not change it. It is a pointer, or an integer of
 * just the type that the function takes. In a task the function may await, but in a cancelled
 * scope its awaits fail as any do. */
#define EDDY_DEFER(function, argument)                                                             \
  EDDY_DEFER_AS(EDDY_UNIQUE(eddy_deferred_), function, argument)

/* Declares a variable that closes what it points to at the end of the block. Start it as NULL,
 * which closes nothing.
 *
 *     EDDY_AUTO eddy_file *file = NULL;
 *
 * It points to a stream, file, listener, UDP socket, process, file watcher, queue, response, HTTP
 * server or client's WebSocket. For anything else use EDDY_DEFER(). Another type does not compile
 * or, where the compiler cannot tell, is left alone with a message.
 *
 * The close never waits, so it works in callbacks and cancelled scopes too. A stream sends its
 * buffered output in the background, as with eddy_stream_release(). To learn whether that worked,
 * close it yourself: `return eddy_close(EDDY_MOVE(out));`.
 *
 * Use EDDY_MOVE() whenever you close the object or give it away. An object that is closed already,
 * or only borrowed, such as the peer of an eddy_serve() handler, is left alone with a message. */
#define EDDY_AUTO EDDY_AUTO_AS(EDDY_UNIQUE(eddy_auto_))

/* Gives the pointer in `variable`, and sets the variable to NULL. */
#define EDDY_MOVE(variable)                                                                        \
  __extension__({                                                                                  \
    __typeof__(variable) *eddy_moved_from = &(variable), eddy_moved = *eddy_moved_from;            \
    *eddy_moved_from = NULL;                                                                       \
    eddy_moved;                                                                                    \
  })

/* The rest of this header is parts of those macros. */
#define EDDY_PASTE_(first, second) first##second
#define EDDY_PASTE(first, second) EDDY_PASTE_(first, second)
#define EDDY_UNIQUE(prefix) EDDY_PASTE(prefix, __COUNTER__)

/* Part of EDDY_DEFER(). */
typedef struct eddy_deferred {
  void (*function)(void);
  intptr_t argument;
} eddy_deferred;

/* Part of EDDY_DEFER(). */
void eddy_deferred_run(const eddy_deferred *call);

#ifdef __cplusplus
extern "C++" {
template <class Function, class Argument> struct eddy_typed_deferred {
  Function function;
  Argument argument;
  static void call(intptr_t address) noexcept {
    auto *self = reinterpret_cast<eddy_typed_deferred *>(address);
    (void)self->function(self->argument);
  }
  ~eddy_typed_deferred() {
    eddy_deferred erased = {reinterpret_cast<void (*)()>(call), reinterpret_cast<intptr_t>(this)};
    eddy_deferred_run(&erased);
  }
};

template <class Function, class Argument>
eddy_typed_deferred<Function, Argument> eddy_defer_typed(Function function, Argument argument) {
  return {function, argument};
}
}
/* Two statements, so that it cannot be the body of an `if`, where it would run at once. */
#define EDDY_DEFER_AS(name, function, argument)                                                    \
  auto &&EDDY_PASTE(name, _needs_a_block) = eddy_defer_typed(function, argument);                  \
  (void)EDDY_PASTE(name, _needs_a_block)
#else
/* C cannot make a function of the right type inside a block, so the call is made as if the function
 * took an intptr_t and returned nothing. These checks admit only functions for which that is the
 * same call: the argument travels in an integer register, and the result in a register too. */
#define EDDY_DEFER_AS(name, function, argument)                                                    \
  EDDY_NO_JUMP_PAST(name)                                                                          \
  _Static_assert(EDDY_FITS_REGISTER(function, argument, __typeof__((function)(argument))),         \
                 "EDDY_DEFER() takes a pointer, or an integer of the parameter's type, and a "     \
                 "function that returns nothing, a number or a pointer");                          \
  const eddy_deferred name __attribute__((cleanup(eddy_deferred_run), unused)) = {                 \
      (void (*)(void))(function), (intptr_t)(argument)}
#define EDDY_FITS_REGISTER(function, argument, result)                                             \
  ((__builtin_classify_type(argument) == __builtin_classify_type((void *)0) ||                     \
    (__builtin_classify_type(argument) == __builtin_classify_type(0) &&                            \
     __builtin_types_compatible_p(__typeof__(*(function)), result(__typeof__(argument))))) &&      \
   sizeof(__typeof__(__builtin_choose_expr(__builtin_types_compatible_p(result, void), 0,          \
                                           (function)(argument)))) <= sizeof(intptr_t))
#endif

/* Part of EDDY_AUTO. One stands before each such variable. */
typedef struct eddy_auto_guard {
  struct eddy_auto_guard *outer;
  const char *site;
  struct eddy_auto_pin *pins;
  unsigned pin_count;
} eddy_auto_guard;

/* The parts of EDDY_AUTO. */
eddy_auto_guard *eddy_auto_enter(eddy_auto_guard *guard);
void eddy_auto_leave(eddy_auto_guard *guard);
void eddy_auto_close(void *variable);

/* The type that follows the macro becomes a struct's tag, which refuses `int`, `char` and `FILE`.
 * GCC can refuse all the other wrong types too. Clang can warn of one that is no pointer. */
#define EDDY_AUTO_AS(guard)                                                                        \
  EDDY_NO_JUMP_PAST(guard)                                                                         \
  eddy_auto_guard guard __attribute__((cleanup(eddy_auto_leave), unused)) = {                      \
      eddy_auto_enter(&guard), EDDY_HERE, NULL, 0};                                                \
  __extension__ __attribute__((unused, EDDY_AUTO_CLEANUP)) struct

#if defined(__clang__)
#define EDDY_AUTO_CLEANUP cleanup(eddy_auto_close), align_value(1)
#elif defined(__cplusplus)
#define EDDY_AUTO_CLEANUP cleanup(eddy_auto_close)
#else
#define EDDY_AUTO_CLEANUP cleanup(eddy_auto_close_checked)

/* Part of EDDY_AUTO: the address of a variable of each type that it can close. */
typedef union __attribute__((transparent_union)) eddy_auto_variable {
  struct eddy_stream **stream;
  struct eddy_file **file;
  struct eddy_listener **listener;
  struct eddy_udp **udp;
  struct eddy_process **process;
  struct eddy_fs_watcher **watcher;
  struct eddy_queue **queue;
  struct eddy_response **response;
  struct eddy_http_server **server;
  struct eddy_websocket **websocket;
} eddy_auto_variable;

/* Part of EDDY_AUTO. */
static inline void eddy_auto_close_checked(eddy_auto_variable variable) {
  eddy_auto_close(variable.stream);
}
#endif

EDDY_END_DECLS

#endif
