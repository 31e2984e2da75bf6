#include "tokens.h"

#include <stdatomic.h>
#include <stdlib.h>

static atomic_long alive;

static void token_free(void *pointer) {
  alive--;
  free(pointer);
}

eddy_value token(int64_t number) {
  int64_t *pointer = malloc(sizeof *pointer);
  assert_non_null(pointer);
  *pointer = number;
  alive++;
  return eddy_pointer(pointer, token_free);
}

int64_t token_peek(eddy_value value) { return *(int64_t *)value.pointer; }

int64_t token_spend(eddy_value value) {
  int64_t number = token_peek(value);
  assert_non_null(value.drop);
  eddy_value_drop(value);
  return number;
}

static void *token_copy(const void *item) { return token(*(const int64_t *)item).pointer; }

static bool token_equal(const void *a, const void *b) {
  return *(const int64_t *)a == *(const int64_t *)b;
}

const eddy_item_type token_type = {token_copy, token_free, token_equal};

int no_tokens_left(void **state) {
  assert_int_equal(alive, 0);
  take_notes();
  return 0;
}

static int act_out(eddy_emitter *out, void *steps) {
  for (char *step = steps; *step; step += *step == ' ') {
    if (*step == '!')
      return eddy_fail(-EIO, "as scripted");
    bool is_sleep = *step == '+';
    long number = strtol(step, &step, 10);
    int result = is_sleep ? eddy_sleep(EDDY_MS(number)) : eddy_emit(out, token(number));
    if (result < 0) {
      note("stopped");
      return result;
    }
  }
  return 0;
}

eddy_flow *script(const char *steps) { return eddy_flow_new(act_out, (void *)steps); }

typedef struct {
  FILE *text;
  eddy_time start;
} recording;

static void record_time(recording *record) {
  long elapsed = (long)((eddy_now() - record->start) / EDDY_MS(1));
  if (elapsed)
    fprintf(record->text, "@%ld", elapsed);
}

static int record_item(eddy_value *item, void *data) {
  recording *record = data;
  fprintf(record->text, "%ld", (long)token_peek(*item));
  record_time(record);
  fputc(' ', record->text);
  return 0;
}

const char *transcript(eddy_flow *flow) {
  static char text[1024];
  recording record = {fmemopen(text, sizeof text, "w"), eddy_now()};
  assert_non_null(record.text);
  int result = eddy_flow_collect(flow, record_item, &record);
  fputs(result < 0 ? eddy_code_name(result) : "end", record.text);
  record_time(&record);
  fclose(record.text);
  return text;
}
