/* The user's command: checking it, naming it, and putting an item into it. */
#include "work.h"

#include <ctype.h>
#include <sys/stat.h>

#define PLACEHOLDER "{}"

/* A version may follow the name, as in ksh93 or zsh-5.9. */
static bool is_shell(const char *program) {
  static const char *const SHELLS[] = {"sh",   "ash", "bash", "rbash", "csh",  "dash",
                                       "fish", "ksh", "mksh", "tcsh",  "yash", "zsh"};
  const char *name = basename(program);
  size_t size = strlen(name);
  while (size && strchr("0123456789.-", name[size - 1]))
    size--;
  for (size_t i = 0; i < COUNT(SHELLS); i++)
    if (size == strlen(SHELLS[i]) && !strncmp(name, SHELLS[i], size))
      return true;
  return false;
}

/* Returns the -c script among a shell's arguments, or NULL. */
static const char *script_of(char *const *arguments) {
  bool has_script = false;
  for (const char *word; (word = *arguments); arguments++) {
    if (word[0] != '-' && word[0] != '+')
      return has_script ? word : NULL;
    if (!strncmp(word, "--command=", strlen("--command=")))
      return word;
    bool letters = word[1] != '-';
    has_script |= letters ? strchr(word, 'c') != NULL : !strcmp(word, "--command");
    bool takes_value = letters ? strpbrk(word, "oO") != NULL
                               : !strcmp(word, "--rcfile") || !strcmp(word, "--init-file");
    if (takes_value && arguments[1])
      arguments++;
  }
  return NULL;
}

/* Returns the size of what would be a placeholder to GNU parallel at the brace `at`, or 0. That is
 * one of `endings`, perhaps after the number of a column. */
static int match_placeholder(const char *at, const char *const *endings) {
  const char *digits = at + 1 + (at[1] == '-' && isdigit((unsigned char)at[2]));
  const char *rest = digits + strspn(digits, "0123456789");
  for (; *endings; endings++)
    if (!strncmp(rest, *endings, strlen(*endings)))
      return (int)(rest - at + strlen(*endings));
  return 0;
}

/* Left as they are, GNU parallel's placeholders would have every job write to one file. A
 * template's {{.}} and a shell's ${1} are something else. So is the {2} of a regular expression,
 * which is taken for granted where {} shows that the user knows how the item is passed. */
static int check_parallel_placeholders(const char *word, bool places_item) {
  static const char *const PARTS[] = {".}", "/}", "//}", "/.}", "#}", NULL};
  static const char *const COLUMN_OR_SLOT[] = {"}", "%}", "..}", NULL};
  static const char *const PERL[] = {"=", NULL};
  for (const char *at = word; (at = strchr(at, '{')); at++) {
    if (at > word && strchr("{$", at[-1]))
      continue;
    int size = match_placeholder(at, PARTS);
    if (size)
      return eddy_fail(-EINVAL,
                       "only {} is replaced, and not GNU parallel's %.*s. If you mean that text "
                       "itself, put the command in a script. A shell can take the item apart:\n"
                       "  sh -c 'convert \"$1\" \"${1%%.*}.png\"' sh {}",
                       size, at);
    size = match_placeholder(at, COLUMN_OR_SLOT);
    if (!size && match_placeholder(at, PERL) && strstr(at + 2, "=}"))
      size = (int)(strstr(at + 2, "=}") + 2 - at);
    if (!places_item && size)
      return eddy_fail(-EINVAL,
                       "only {} is replaced, and not GNU parallel's %.*s. Write {} where the item "
                       "goes. Once the command has a {}, %.*s is plain text",
                       size, at, size, at);
  }
  return 0;
}

static int check_parallel_separator(const char *word) {
  static const char *const SEPARATORS[] = {":::", ":::+", "::::", "::::+"};
  for (size_t i = 0; i < COUNT(SEPARATORS); i++)
    if (!strcmp(word, SEPARATORS[i]))
      return eddy_fail(-EINVAL,
                       "items do not follow GNU parallel's %s. They are the lines of a file, or "
                       "of standard input:\n  printf '%%s\\n' a b c | eddy jobs run -- COMMAND",
                       word);
  return 0;
}

/* The shell need not come first: env, sudo, timeout or docker may start it. */
static int check_placeholders(const invocation *call) {
  bool places_item = false;
  for (char *const *word = call->command; *word && !call->workers; word++)
    places_item |= strstr(*word, PLACEHOLDER) != NULL;
  for (char *const *word = call->command; *word; word++) {
    const char *script = is_shell(*word) ? script_of(word + 1) : NULL;
    if (call->workers && !strcmp(*word, PLACEHOLDER))
      return eddy_fail(-EINVAL, "with --workers the items come as JSON lines, so {} means nothing");
    if (!call->workers && script && strstr(script, PLACEHOLDER))
      return eddy_fail(-EINVAL, "{} inside a shell's -c script would run the item as code. Pass "
                                "it as an argument:\n  sh -c 'echo \"$1\"' sh {}");
    if (!places_item)
      EDDY_TRY(check_parallel_separator(*word));
    if (!call->workers)
      EDDY_TRY(check_parallel_placeholders(*word, places_item));
  }
  return 0;
}

static bool is_file(const char *path, int access_mode) {
  struct stat file;
  errno = 0;
  return stat(path, &file) == 0 && S_ISREG(file.st_mode) && eaccess(path, access_mode) == 0;
}

/* One search serves every job, and a mistyped command is found out before any job fails for it. */
static int find_program(invocation *call) {
  const char *name = call->command[0];
  /* The item may name the program, but 'gzip {}' is a command line that was quoted whole. */
  bool has_words = strstr(name, " " PLACEHOLDER) || name[strcspn(name, " /{")] == ' ';
  if (strstr(name, PLACEHOLDER) && !has_words)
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
  return eddy_fail(-ENOENT, "cannot run '%s': command not found%s", name,
                   strchr(name, ' ') ? ". No shell is involved, so do not quote it whole" : "");
}

/* Stored jobs are found by this digest, so what goes into it is part of the stores' format. */
static int digest_recipe(invocation *call) {
  OWNED char *folder = getcwd(NULL, 0);
  OWNED char *words = NULL;
  size_t size;
  FILE *out = folder ? open_memstream(&words, &size) : NULL;
  if (!out)
    return eddy_fail(-errno, "cannot name the current folder: %m");
  fprintf(out, "%s%c%s%c", folder, 0, call->handler ?: call->workers ? "--workers" : "", 0);
  for (char *const *word = call->command; word && *word; word++)
    fprintf(out, "%s%c", *word, 0);
  if (fclose(out) != 0 || !words)
    return -ENOMEM;
  cli_hex_digest(call->recipe, sizeof call->recipe / 2, words, size);
  return 0;
}

int cli_template_check(invocation *call) {
  if (call->handler && !call->script_host)
    return eddy_fail(-ENOTSUP, "--handler needs JavaScript, and this eddy was built without it");
  if (call->handler && access(call->handler, R_OK) < 0)
    return eddy_fail(-errno, "cannot read the handler %s: %m", call->handler);
  if (call->command) {
    EDDY_TRY(check_placeholders(call));
    EDDY_TRY(find_program(call));
  }
  return digest_recipe(call);
}

const char **cli_template_fill(char *const *command, const eddy_jobs_job *job) {
  size_t count = 0, size = 0, places = 0;
  for (; command[count]; count++) {
    size += strlen(command[count]) + 1;
    for (const char *at = command[count]; (at = strstr(at, PLACEHOLDER)); at++)
      places++;
  }
  const char **filled =
      (const char **)malloc((count + 2) * sizeof *filled + size + places * job->item_size);
  if (!filled)
    return NULL;
  char *end = (char *)(filled + count + 2);
  for (size_t i = 0; i < count; i++) {
    const char *rest = command[i];
    filled[i] = end;
    for (const char *at; (at = strstr(rest, PLACEHOLDER)); rest = at + strlen(PLACEHOLDER))
      end = mempcpy(mempcpy(end, rest, (size_t)(at - rest)), job->item, job->item_size);
    end = stpcpy(end, rest) + 1;
  }
  filled[count] = places ? NULL : job->item;
  filled[count + 1] = NULL;
  return filled;
}
