/* Messages between workers. messages.js has the checks. */
#include "script.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  return run_script(SOURCE_FOLDER "messages.js", data, size);
}
