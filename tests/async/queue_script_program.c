/* Plays a script from standard input on a family of queues, for queue_webpack.test.mjs. Each line
 * is "COMMAND QUEUE NUMBER". */
#include "support.h"

#include <stdlib.h>

enum { QUEUES = 3, KEYS = 12, MOST_RUNNING = 64 };

static eddy_queue *queues[QUEUES];
static eddy_id running[MOST_RUNNING];
static size_t running_count;

static int process(eddy_queue_entry *entry, void *data) {
  printf("start %d %s %d\n", (int)((eddy_queue **)data - queues), entry->key.data,
         (int)entry->item.number);
  assert_true(running_count < MOST_RUNNING);
  running[running_count++] = entry->id;
  return 0;
}

static int print_answer(int error, eddy_value result, void *line) {
  printf("answer %d ", *(int *)line);
  free(line);
  if (!error) {
    printf("value %d\n", (int)result.number);
    return 0;
  }
  eddy_error *details = eddy_error_take(error);
  puts(error == -EIO ? eddy_error_message(details) : eddy_code_name(error));
  eddy_error_release(details);
  return 0;
}

static void finish(size_t choice, bool well, int line) {
  if (!running_count)
    return;
  size_t index = choice % running_count;
  eddy_id id = running[index];
  memmove(&running[index], &running[index + 1], (--running_count - index) * sizeof *running);
  assert_ok(eddy_queue_finish(id, well ? 0 : eddy_fail(-EIO, "error %d", line), eddy_number(line)));
}

static void settle(void) {
  assert_ok(eddy_sleep(EDDY_MS(1)));
  printf("states ");
  for (int i = 0; i < QUEUES * KEYS; i++) {
    char key = (char)('a' + i % KEYS);
    putchar("-wrdd"[eddy_queue_state_of(queues[i / KEYS], (eddy_key){&key, 1})]);
  }
  putchar('\n');
}

static int *boxed(int number) {
  int *box = malloc(sizeof *box);
  assert_non_null(box);
  *box = number;
  return box;
}

static void play(const char *command, eddy_queue *queue, size_t number, int line) {
  char letter = (char)('a' + number);
  eddy_key key = {&letter, 1};
  eddy_queue_item item = {.value = eddy_number(line)};
  if (strcmp(command, "add") == 0)
    assert_ok(eddy_queue_add_cb(queue, key, &item, print_answer, boxed(line)));
  else if (strcmp(command, "wait") == 0)
    assert_ok(eddy_queue_wait_cb(queue, key, print_answer, boxed(line)));
  else if (strcmp(command, "succeed") == 0 || strcmp(command, "fail") == 0)
    finish(number, command[0] == 's', line);
  else if (strcmp(command, "invalidate") == 0)
    eddy_queue_invalidate(queue, key);
  else if (strcmp(command, "limit") == 0)
    assert_ok(eddy_queue_set_limit(queue, number));
  else if (strcmp(command, "stop") == 0)
    assert_ok(eddy_queue_stop(queue));
  else
    settle();
}

static int app(void *data) {
  for (int i = 0; i < QUEUES; i++) {
    eddy_queue_options options = {
        .callback = process, .data = &queues[i], .parent = i ? queues[i - 1] : NULL};
    EDDY_TRY(eddy_queue_new(&options, &queues[i]));
  }
  char text[64];
  for (int line = 0; fgets(text, sizeof text, stdin); line++) {
    char *rest = text;
    const char *command = strsep(&rest, " ");
    eddy_queue *queue = queues[strtoul(rest, &rest, 10)];
    play(command, queue, strtoul(rest, NULL, 10), line);
  }
  puts("end");
  for (int i = 0; i < QUEUES; i++)
    eddy_queue_close(queues[i]);
  return 0;
}

int main(void) { return eddy_main_with(app, NULL, &(eddy_loop_options){.virtual_time = true}); }
