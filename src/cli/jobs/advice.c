/* Commands for the user to copy. Each names its queue, so that it does what it says whatever else
 * has been run by then. */
#include "command.h"
#include "console.h"
#include "template.h"

enum { MOST_ITEMS_REPEATED = 32 };

void cli_put_word(FILE *out, const char *word) {
  putc(' ', out);
  cli_shell_quote(out, word, false);
}

static void put_location(FILE *out, const char *location) {
  const char *start = strstr(location, "://"), *host = strrchr(location, '@');
  OWNED char *hidden = NULL;
  if (start && host > start) {
    start += strlen("://");
    const char *colon = memchr(start, ':', (size_t)(host - start));
    int shown = (int)((colon ? colon + 1 : start) - location);
    if (asprintf(&hidden, "%.*sPASSWORD%s", shown, location, host) < 0)
      hidden = NULL;
    location = hidden ?: "URL";
  }
  fputs(" --store", out);
  cli_put_word(out, location);
}

static void put_queue_and_store(FILE *out, const invocation *call, eddy_jobs_queue *queue) {
  fputs(" --queue", out);
  cli_put_word(out, eddy_jobs_queue_name(queue));
  /* EDDY_STORE may have been set for one command only, so we name its store. But not one with a
   * password: --store would override the variable, with a URL from which we hide that password. */
  if (call->store_option || (call->origin == STORE_NAMED && !strchr(call->location, '@')))
    put_location(out, call->location);
}

static bool can_repeat_input(const invocation *call) {
  if (call->lists) {
    size_t count = 0;
    while (call->lists[count])
      count++;
    return count <= MOST_ITEMS_REPEATED;
  }
  struct stat file;
  return call->operand_count && strcmp(call->operands[0], "-") != 0 &&
         strncmp(call->operands[0], "/dev/", strlen("/dev/")) != 0 &&
         stat(call->operands[0], &file) == 0 && S_ISREG(file.st_mode);
}

static void put_run(FILE *out, const invocation *call, bool with_input) {
  if (with_input && call->operand_count)
    cli_put_word(out, call->operands[0]);
  cli_options_repeat(call, out);
  if (!call->lists)
    return;
  fputs(with_input ? " " LIST_START : " " LIST_START " ITEM...", out);
  for (char *const *word = call->lists; with_input && *word; word++)
    cli_put_word(out, *word);
}

/* With no `words`, it is the run's own command. */
static void advise(const invocation *call, const char *lead, const char *words,
                   eddy_jobs_queue *queue) {
  OWNED char *line = NULL;
  size_t size;
  FILE *out = call->origin == STORE_TEMPORARY ? NULL : open_memstream(&line, &size);
  if (!out)
    return;
  bool needs_input = !words && !can_repeat_input(call);
  fprintf(out, "%s%s: eddy jobs %s", lead, needs_input ? ", with the same input" : "",
          words ?: "run --resume");
  put_queue_and_store(out, call, queue);
  if (!words)
    put_run(out, call, !needs_input);
  if (fclose(out) == 0 && line)
    cli_say("%s", line);
}

void cli_advise(const invocation *call, const char *lead, const char *words) {
  advise(call, lead, words, call->queue);
}

void cli_advise_resuming(const invocation *call, const char *lead, eddy_jobs_queue *queue) {
  advise(call, lead, NULL, queue);
}
