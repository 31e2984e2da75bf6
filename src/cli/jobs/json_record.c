/* A line of JSON as a record. */
#include "record.h"

int cli_json_record(const char *line, record **parsed) {
  return eddy_fail(-ENOTSUP, "lines of JSON cannot be read yet");
}
