/* The user's command, with its placeholders. */
#ifndef EDDY_CLI_JOBS_TEMPLATE_H
#define EDDY_CLI_JOBS_TEMPLATE_H

#include "console.h"

typedef struct template template;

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

/* Fails unless the command can be made for this record. It also fails if the first record had other
 * names, so that a placeholder would only at times match. */
int cli_template_check(template *self, const record *item, const place *where);

/* Yields the arguments for a job in a slot, up to a NULL, in one block for the caller to free. */
int cli_template_fill(const template *self, const eddy_jobs_job *job, int64_t slot,
                      const char ***arguments);

/* --- shell.c --- */

/* Returns the -c script, if the first of these words is a shell that has one. Otherwise NULL. */
const char *cli_shell_script(char *const *words);

/* Writes a word as a shell takes it. */
void cli_shell_quote(FILE *out, const char *word, bool is_program);

#endif
