/* The user's command, with its placeholders. */
#ifndef EDDY_CLI_JOBS_TEMPLATE_H
#define EDDY_CLI_JOBS_TEMPLATE_H

#include "console.h"
#include "placeholder.h"

typedef struct occurrence {
  placeholder form;
  size_t word;
  bool in_script;
  bool was_column;   /* for the first record */
  phrase first_name; /* of that column */
} occurrence;

typedef struct template {
  const invocation *call;
  size_t word_count;
  occurrence *occurrences; /* in order */
  size_t count;
  bool places_item;
  bool numbered; /* {1} is a position */
  place first;   /* of the first record, once that has been checked */
}
template;

/* --- recipe.c --- */

/* Refuses a command or handler that is unsafe or missing, and sets `template`, `program` and
 * `recipe`. */
int cli_recipe_prepare(invocation *call);

/* --- template.c --- */

/* Finds the placeholders of the invocation's command, and refuses those that are wrong whatever the
 * items are. The caller frees the template, even after a failure. */
int cli_template_new(const invocation *call, template **made);
void cli_template_free(template *self);

/* Whether the command has {#}, has a number in braces that is no plain text, and has a placeholder
 * in its first word. */
bool cli_template_has_sequence(const template *self);
bool cli_template_has_position(const template *self);
bool cli_template_may_vary_program(const template *self);

/* Returns how many placeholders match, or fails if the command cannot be made for this record. */
int cli_template_match(const template *self, const record *item, const place *where);

/* Checks the next record of the input in that way, and that the same braces are columns as in the
 * first. Fails with -EDOM if it shows that the earlier records lacked a column. */
int cli_template_check(template *self, const record *item, const place *where);

/* As cli_placeholder_column(), by this command's rules. */
ssize_t cli_template_column(const template *self, const occurrence *each, const record *item,
                            path_part *part);

/* --- arguments.c --- */

/* Yields the arguments for a job in a slot, up to a NULL, in one block for the caller to free. */
int cli_arguments_make(const template *self, const eddy_jobs_job *job, int64_t slot,
                       const char ***arguments);

/* --- shell.c --- */

/* Returns the -c script, if the first of these words is a shell that has one. Otherwise NULL. */
const char *cli_shell_script(char *const *words);

/* Writes a word as a shell takes it. */
void cli_shell_quote(FILE *out, const char *word, bool is_program);

#endif
