/* What may be a placeholder in a command's word, and what it stands for in a record. */
#ifndef EDDY_CLI_JOBS_PLACEHOLDER_H
#define EDDY_CLI_JOBS_PLACEHOLDER_H

#include "command.h"

typedef enum placeholder_kind {
  PLACEHOLDER_ITEM,
  PLACEHOLDER_SEQUENCE,
  PLACEHOLDER_SLOT,
  PLACEHOLDER_COLUMN, /* any other braces, which are text unless the record has that column */
} placeholder_kind;

typedef enum path_part { PART_WHOLE, PART_STEM, PART_NAME, PART_FOLDER, PART_NAME_STEM } path_part;

typedef struct placeholder {
  const char *start; /* in its word */
  int size;
  placeholder_kind kind;
  path_part part;
  int64_t position; /* if it is a number: from 1, or from -1 for the last. Otherwise 0. */
} placeholder;

/* Finds the first placeholder in `word` from `from` on. `item_text` is that of -I, or NULL. */
bool cli_placeholder_find(const char *word, const char *from, const char *item_text,
                          placeholder *found);

enum { COLUMN_IS_TEXT = -1, COLUMN_MISSING = -2, COLUMN_AMBIGUOUS = -3 };

/* Returns the index of the cell that a PLACEHOLDER_COLUMN names, or one of the above, and yields
 * which part of the cell is wanted. Unless `numbered`, a number is no position. */
ssize_t cli_placeholder_column(const placeholder *self, const record *item, bool numbered,
                               path_part *part);

/* Returns a part of a path, which is a piece of it or else ".". */
eddy_bytes cli_path_part(const char *path, path_part part);

#endif
