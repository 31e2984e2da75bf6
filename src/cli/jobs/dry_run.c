/* eddy jobs run --dry-run: print each command as a line for a shell. */
#include "console.h"
#include "items.h"
#include "output.h"
#include "template.h"

#include <eddy/pool.h>

static int print_command(output *out, const char *const *arguments) {
  OWNED char *line = NULL;
  size_t size;
  FILE *text = open_memstream(&line, &size);
  if (!text)
    return -ENOMEM;
  for (const char *const *word = arguments; *word; word++) {
    cli_shell_quote(text, *word, word == arguments);
    putc(word[1] ? ' ' : '\n', text);
  }
  if (fclose(text) != 0 || !line)
    return -ENOMEM;
  return cli_output_write(out, NULL, (eddy_bytes){line, size});
}

static int print_commands(const invocation *call, output *out) {
  int64_t slots = call->jobs ?: (int64_t)eddy_core_count();
  for (int64_t number = 1;; number++) {
    eddy_bytes item;
    int found = cli_items_next(call->items, &item);
    if (found <= 0)
      return found;
    OWNED const char **arguments = NULL;
    eddy_jobs_job job = {number, .item = item.data, .item_size = item.size};
    EDDY_TRY(cli_arguments_make(call->template, &job, (number - 1) % slots + 1, &arguments));
    EDDY_TRY(print_command(out, arguments));
  }
}

int cli_command_dry_run(invocation *call) {
  if (call->resume)
    cli_say("a dry run reads no store, so it also prints what --resume would skip");
  OUTPUT(out);
  EDDY_TRY(cli_output_open(&out));
  int result = print_commands(call, &out);
  /* The commands before a bad line are printed, as they would have run. */
  eddy_error *failure = result < 0 ? eddy_error_take(result) : NULL;
  result = cli_output_flush(&out);
  return failure ? eddy_rethrow(failure) : result;
}
