/* The help, and guesses at what a mistyped word was meant to be. */
#include "options.h"

enum { LONGEST_WORD = 32 };

void cli_help_overview(FILE *out) {
  fputs("Usage: eddy jobs SUBCOMMAND [OPTION...]\n\n"
        "Durable jobs: many slow items, on one machine or many, none lost.\n\n"
        "Subcommands, each of which takes --help:\n",
        out);
  for (const subcommand *each = cli_subcommands; each->name; each++)
    fprintf(out, "  %-11s%s\n", each->name, each->summary);
  fputs("\nA TIME is 500ms, 30s, 5m, 2h or 7d, and a bare number is seconds.\n\n"
        "Environment:\n"
        "  EDDY_STORE      The store, unless --store names one\n"
        "  XDG_STATE_HOME  Otherwise run keeps results in its eddy/ (default: ~/.local/state)\n\n"
        "Exit status:\n"
        "  0         Success\n"
        "  1         run or wait found failed or cancelled jobs, or results left some out\n"
        "  2         The command line or input is wrong, or the store or output failed\n"
        "  130, 143  run was stopped by SIGINT or SIGTERM\n"
        "  141       The reader of the output went away\n\n"
        "Examples:\n"
        "  eddy jobs run urls.txt -j 32 -- curl -fsS {} > pages.txt\n"
        "  eddy jobs results --failed\n",
        out);
}

/* The man pages and the completions are made from this text. */
void cli_help_subcommand(const subcommand *chosen) {
  printf("Usage: eddy jobs %s %s\n\n%s.\n\nOptions:\n", chosen->name, chosen->arguments,
         chosen->summary);
  EACH_SETTING (option, chosen) {
    if (!option->help)
      continue;
    int width = option->letter ? printf("  -%c, ", option->letter) : printf("  ");
    width += printf("--%s %s", option->name, option->value ?: "");
    printf("%*s%s\n", 22 - width, "", option->help);
  }
  printf("  -h, --help          Print this help\n\n%s", chosen->details);
}

phrase cli_phrase_word(const char *word) {
  return cli_phrase_excerpt(word, strcspn(word, strchr(word, '@') ? "=:@" : "="));
}

/* True if the words differ by at most two edits, and agree in most of their letters. */
static bool resembles(const char *typed, const char *name) {
  size_t size = strlen(name), row[LONGEST_WORD];
  for (size_t j = 0; j <= size; j++)
    row[j] = j;
  for (const char *letter = typed; *letter; letter++) {
    size_t diagonal = row[0]++;
    for (size_t j = 1; j <= size; j++) {
      size_t replaced = diagonal + (*letter != name[j - 1]);
      diagonal = row[j];
      row[j] = MIN(replaced, MIN(row[j], row[j - 1]) + 1);
    }
  }
  bool shuffled =
      strlen(typed) == size && strspn(typed, name) == size && strspn(name, typed) == size;
  return row[size] <= (shuffled ? 2 : MIN((size + 1) / 3, 2)) ||
         (size > 4 && !strncmp(typed, name, 4));
}

int cli_refuse_subcommand(const char *word) {
  if (word[0] == '-')
    return eddy_fail(-EINVAL, "the subcommand comes first, before %s", cli_phrase_word(word).text);
  for (const subcommand *each = cli_subcommands; each->name; each++)
    if (resembles(word, each->name))
      return eddy_fail(-EINVAL, "no subcommand %s; did you mean %s?", cli_phrase_word(word).text,
                       each->name);
  return eddy_fail(-EINVAL, "no subcommand %s", cli_phrase_word(word).text);
}

static const setting *closest_option(const subcommand *chosen, const char *name) {
  const setting *closest = NULL;
  EACH_SETTING (option, chosen) {
    if (option->help && (closest ? !strcmp(name, option->name) : resembles(name, option->name)))
      closest = option;
  }
  return closest;
}

int cli_refuse_option(const subcommand *chosen, const char *word) {
  phrase typed = cli_phrase_word(word);
  const char *name = typed.text + strspn(typed.text, "-");
  const setting *option = closest_option(chosen, name);
  if (!option)
    return eddy_fail(-EINVAL, "%s has no option %s", chosen->name, typed.text);
  if (option->kind == FLAG && strchr(word, '=') && !strcmp(name, option->name))
    return eddy_fail(-EINVAL, "--%s takes no value", name);
  return eddy_fail(-EINVAL, "%s has no option %s; did you mean --%s?", chosen->name, typed.text,
                   option->name);
}
