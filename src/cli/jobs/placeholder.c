/* The syntax and meaning of placeholders, which are GNU parallel's. */
#include "placeholder.h"

#include <ctype.h>

static const char *const ENDINGS[] = {[PART_WHOLE] = "",
                                      [PART_STEM] = ".",
                                      [PART_NAME] = "/",
                                      [PART_FOLDER] = "//",
                                      [PART_NAME_STEM] = "/."};

static path_part longest_ending(const char *inside, size_t size) {
  for (path_part part = COUNT(ENDINGS) - 1; part > PART_WHOLE; part--) {
    size_t ending = strlen(ENDINGS[part]);
    if (size >= ending && !memcmp(inside + size - ending, ENDINGS[part], ending))
      return part;
  }
  return PART_WHOLE;
}

static placeholder read_braces(const char *start, size_t inside_size) {
  const char *inside = start + 1;
  placeholder found = {start, (int)inside_size + 2, PLACEHOLDER_COLUMN,
                       .part = longest_ending(inside, inside_size)};
  const char *name_end = inside + inside_size - strlen(ENDINGS[found.part]);
  char *number_end;
  int64_t number = strtoll(inside, &number_end, 10);
  if (name_end == inside)
    found.kind = PLACEHOLDER_ITEM;
  else if (inside_size == 1 && strchr("#%", *inside))
    found.kind = *inside == '#' ? PLACEHOLDER_SEQUENCE : PLACEHOLDER_SLOT;
  else if (number_end == name_end && isdigit((unsigned char)inside[*inside == '-']))
    found.position = number;
  return found;
}

bool cli_placeholder_find(const char *word, const char *from, const char *item_text,
                          placeholder *found) {
  if (item_text) {
    *found =
        (placeholder){strstr(from, item_text), (int)strlen(item_text), .kind = PLACEHOLDER_ITEM};
    return found->start;
  }
  for (const char *at = from; (at = strchr(at, '{')); at++) {
    size_t inside_size = strcspn(at + 1, "{}");
    /* A shell's ${1} and a template's {{.}} are another language's. */
    bool foreign = inside_size && at > word && strchr("${", at[-1]);
    if (at[1 + inside_size] == '}' && !foreign) {
      *found = read_braces(at, inside_size);
      return true;
    }
  }
  return false;
}

static ssize_t find_name(const record *item, const char *name, size_t size) {
  ssize_t found = COLUMN_IS_TEXT;
  for (size_t i = 0; item->names && i < item->count; i++)
    if (!strncmp(item->names[i], name, size) && !item->names[i][size])
      found = found == COLUMN_IS_TEXT ? (ssize_t)i : COLUMN_AMBIGUOUS;
  return found;
}

static ssize_t find_position(const record *item, int64_t position) {
  int64_t index = position > 0 ? position - 1 : (int64_t)item->count + position;
  return index >= 0 && index < (int64_t)item->count ? index : COLUMN_MISSING;
}

ssize_t cli_placeholder_column(const placeholder *self, const record *item, bool numbered,
                               path_part *part) {
  /* A name may itself end like a part, as "No." does. */
  size_t size = (size_t)self->size - 2;
  ssize_t named = find_name(item, self->start + 1, size);
  *part = named == COLUMN_IS_TEXT ? self->part : PART_WHOLE;
  if (*part != PART_WHOLE)
    named = find_name(item, self->start + 1, size - strlen(ENDINGS[*part]));
  if (!numbered || !self->position)
    return named;
  ssize_t counted = find_position(item, self->position);
  if (named == COLUMN_IS_TEXT)
    return counted;
  return counted == COLUMN_MISSING || counted == named ? named : COLUMN_AMBIGUOUS;
}

/* As dirname(1). */
static eddy_bytes folder_of(const char *path) {
  size_t size = strlen(path);
  while (size > 1 && path[size - 1] == '/')
    size--;
  while (size && path[size - 1] != '/')
    size--;
  while (size > 1 && path[size - 1] == '/')
    size--;
  return size ? (eddy_bytes){path, size} : (eddy_bytes){".", 1};
}

eddy_bytes cli_path_part(const char *path, path_part part) {
  if (part == PART_FOLDER)
    return folder_of(path);
  const char *name = basename(path), *end = strchr(name, 0);
  /* Were a leading dot to start an extension, .bashrc and .profile would share the empty stem. */
  if (part == PART_STEM || part == PART_NAME_STEM)
    end = strrchr(name + strspn(name, "."), '.') ?: end;
  const char *start = part == PART_NAME || part == PART_NAME_STEM ? name : path;
  return (eddy_bytes){start, (size_t)(end - start)};
}
