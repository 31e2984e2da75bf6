/* binding:title: the name under which ps and top show the process. */
#include "binding.h"

#include <fcntl.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

/* The kernel shows the memory in which it put the arguments, so a title can be no longer. */
static size_t room_for_title(void) {
  static size_t room; /* measured once, since a title changes what the kernel shows */
  int fd = room ? -1 : open("/proc/self/cmdline", O_RDONLY | O_CLOEXEC);
  if (fd < 0)
    return room;
  char bytes[4096];
  ssize_t count;
  /* When ld.so is the command, our first argument is not the kernel's. */
  bool begins_alike = (count = read(fd, bytes, sizeof bytes)) > 0 &&
                      strncmp(bytes, program_invocation_name, (size_t)count) == 0;
  for (; begins_alike && count > 0; count = read(fd, bytes, sizeof bytes))
    room += (size_t)count;
  close(fd);
  return room;
}

/* Only for the main thread of a program that has no more use for its arguments. */
JS_FUNCTION(set_title) {
  const char *title = JS_ToCString(ctx, argv[0]);
  if (!title)
    return JS_EXCEPTION;
  size_t room = room_for_title();
  if (room > 0)
    strncpy(program_invocation_name, title, room - 1);
  prctl(PR_SET_NAME, title);
  JS_FreeCString(ctx, title);
  return JS_UNDEFINED;
}

JS_BINDING(title) {
  static const JSCFunctionListEntry FUNCTIONS[] = {JS_CFUNC_DEF("set", 1, set_title)};
  return JS_SetPropertyFunctionList(ctx, exports, FUNCTIONS, JS_COUNT(FUNCTIONS));
}
