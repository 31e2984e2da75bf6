/* binding:coverage, which only a build that measures coverage has. `marks` has a byte for each
 * statement of lib. It maps a file that all processes share, so that even a killed one counts. */
#include <fcntl.h>
#include <quickjs/quickjs.h>
#include <stdbool.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#ifndef MARKS_FILE
#define MARKS_FILE "marks"
#endif

static void *marks = MAP_FAILED;
static size_t size;

/* Later, a test may have left no descriptor free. */
__attribute__((constructor)) static void map_marks(void) {
  int fd = open(MARKS_FILE, O_RDWR | O_CLOEXEC);
  struct stat status;
  if (fd < 0)
    return;
  if (fstat(fd, &status) == 0) {
    size = status.st_size;
    marks = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
  }
  close(fd);
}

int eddy__js_bind_coverage(JSContext *ctx, JSValueConst exports) {
  JSValue buffer = marks == MAP_FAILED ? JS_ThrowInternalError(ctx, "cannot map " MARKS_FILE)
                                       : JS_NewArrayBuffer(ctx, marks, size, NULL, NULL, false);
  if (JS_IsException(buffer))
    return -1;
  JSValueConst arguments[] = {buffer, JS_UNDEFINED, JS_UNDEFINED};
  JSValue bytes = JS_NewTypedArray(ctx, 3, arguments, JS_TYPED_ARRAY_UINT8);
  JS_FreeValue(ctx, buffer);
  return JS_IsException(bytes) ? -1 : JS_SetPropertyStr(ctx, exports, "marks", bytes);
}
