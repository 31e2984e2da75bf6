/* How a job is worked: finding the user's program, and naming the command by a digest. */
#include "console.h"
#include "template.h"

static bool is_file(const char *path, int access_mode) {
  struct stat file;
  errno = 0;
  return stat(path, &file) == 0 && S_ISREG(file.st_mode) && eaccess(path, access_mode) == 0;
}

/* One search serves every job, and a mistyped command is found out before any job fails for it. */
static int find_program(invocation *call) {
  const char *name = call->command[0];
  /* The item may name the program, but 'gzip {}' is a command line that was quoted whole. */
  bool has_words = strstr(name, " {") || name[strcspn(name, " /{")] == ' ';
  if (cli_template_may_vary_program(call->template) && !has_words)
    return 0;
  const char *entry = strchr(name, '/') ? "" : getenv("PATH") ?: "/usr/local/bin:/usr/bin:/bin";
  int trouble = 0;
  for (;; entry++) {
    char path[PATH_MAX];
    int size = (int)strcspn(entry, ":");
    snprintf(path, sizeof path, "%.*s%s%s", size, entry, size ? "/" : "", name);
    if (is_file(path, X_OK))
      return (call->program = strdup(path)) ? 0 : -ENOMEM;
    if (errno == EIO || errno == ENOMEM || errno == ELOOP || errno == ESTALE)
      trouble = errno;
    entry += size;
    if (!*entry)
      break;
  }
  if (trouble)
    return eddy_fail(-trouble, "cannot look for '%s': %s", name, strerror(trouble));
  if (is_file(name, F_OK))
    return eddy_fail(-EACCES, "cannot run '%s': %s", name,
                     is_file(name, X_OK) ? "it is not in PATH, so put ./ before it"
                                         : "it is not executable");
  const char *hint = strchr(name, ' ') ? ". No shell is involved, so do not quote it whole" : "";
  if (strpbrk(name, "|;&<>"))
    hint = ". No shell is involved. To have one, write: sh -c 'sort \"$1\" | uniq' sh {}";
  return eddy_fail(-ENOENT, "cannot run '%s': command not found%s", name, hint);
}

/* Stored jobs are found by this digest, so what goes into it is part of the stores' format. */
static int digest_recipe(invocation *call) {
  OWNED char *folder = getcwd(NULL, 0);
  OWNED char *words = NULL;
  size_t size;
  FILE *out = folder ? open_memstream(&words, &size) : NULL;
  if (!out)
    return eddy_fail(-errno, "cannot name the current folder: %m");
  fprintf(out, "%s%c%s", folder, 0, call->handler ?: call->workers ? "--workers" : "");
  if (call->group_size == 0)
    fputs("-n0", out);
  if (call->template && cli_template_has_position(call->template))
    fputs("{1}", out);
  if (call->item_placeholder)
    fprintf(out, "-I%s", call->item_placeholder);
  putc(0, out);
  for (char *const *word = call->command; word && *word; word++)
    fprintf(out, "%s%c", *word, 0);
  if (fclose(out) != 0 || !words)
    return -ENOMEM;
  cli_hex_digest(call->recipe, sizeof call->recipe / 2, words, size);
  return 0;
}

/* The commands of a dry run may be meant for another machine. */
static int check_program(invocation *call) {
  int result = find_program(call);
  if (result == 0 || result == -ENOMEM || !call->dry_run)
    return result;
  cli_say_error(result);
  return 0;
}

int cli_recipe_prepare(invocation *call) {
  if (call->handler && !call->script_host)
    return eddy_fail(-ENOTSUP, "--handler needs JavaScript, and this eddy was built without it");
  if (call->handler && access(call->handler, R_OK) < 0)
    return eddy_fail(-errno, "cannot read the handler %s: %m", call->handler);
  if (call->command) {
    EDDY_TRY(cli_template_new(call, &call->template));
    EDDY_TRY(check_program(call));
  }
  return digest_recipe(call);
}
