/* The command line's parts. options.c reads it, by the tables in settings.c and habits.c. */
#ifndef EDDY_CLI_JOBS_OPTIONS_H
#define EDDY_CLI_JOBS_OPTIONS_H

#include "console.h"

/* A list of options as they are typed, such as "-P" and "--max-procs", up to a NULL. */
#define SPELLINGS(...) ((const char *const[]){__VA_ARGS__, NULL})

enum { LARGEST = 1000000000 };

/* --- settings.c: our options --- */

typedef enum value_kind {
  FLAG,
  IGNORED,    /* a flag that asks for what we do anyway */
  INPUT_FILE, /* the value is the operand */
  TEXT,
  INTEGER,
  SLOTS, /* an integer, or one that is relative to the cores */
  SIZE,
  DURATION,
  RATE,
  HALT,
} value_kind;

typedef struct setting {
  const char *name;
  char letter;
  unsigned traits; /* the subcommand needs one of them; 0 for all */
  size_t offset;   /* of its field in an invocation */
  value_kind kind;
  const char *value;
  const char *help; /* NULL for one that is only there for GNU parallel's and xargs's users */
  int64_t least, most;
  const char *const *also; /* their other spellings of it, which the help leaves out; or NULL */
} setting;

/* Ends with one that has no name. */
extern const setting cli_settings[];

#define EACH_SETTING(option, chosen)                                                               \
  for (const setting *option = cli_settings; option->name; option++)                               \
    if (!option->traits || option->traits & (chosen)->traits)

static inline bool takes_value(const setting *option) {
  return option->kind != FLAG && option->kind != IGNORED;
}

/* --- option_values.c --- */

/* Checks the value, which is NULL for a flag, and stores it. `call` borrows the text. */
int cli_setting_apply(invocation *call, const setting *option, char *text);

/* --- habits.c: the options of GNU parallel and xargs that we refuse --- */

typedef struct habit {
  const char *const *spellings;
  enum { LACKED, NEEDLESS } verdict;
  const char *advice;
} habit;

/* Ends with one that has no spellings. */
extern const habit cli_habits[];

/* Fails with the advice for the option that was typed as `name`, which has no dashes. */
int cli_habit_refuse(const habit *self, const char *name);

/* --- help.c --- */

void cli_help_overview(FILE *out);
void cli_help_subcommand(const subcommand *chosen);

/* Each fails, and names what may have been meant. */
int cli_refuse_subcommand(const char *word);
int cli_refuse_option(const subcommand *chosen, const char *word);

/* Returns what may be shown of a misplaced word, which could be a URL with a password. */
phrase cli_phrase_word(const char *word);

#endif
