/* The dump: what eddy_inspect() finds, as text. Neighbours that differ only in their times share a
 * line. */
#include "inspect.h"
#include "loop/private.h"

#include <string.h>

/* Deeper items print their depth as a number. Otherwise a chain of N would take N * N spaces. */
enum { MOST_INDENTS = 32 };

typedef struct printer {
  FILE *out;
  eddy_activity first, last; /* of the run of like items that is not yet printed */
  size_t count;
} printer;

duration_text eddy__duration(eddy_time duration) {
  static const struct {
    eddy_time size;
    const char *name;
  } units[] = {{EDDY_SECONDS(3600), "h"},
               {EDDY_SECONDS(60), "min"},
               {EDDY_SECONDS(1), "s"},
               {EDDY_MS(1), "ms"},
               {EDDY_US(1), "us"}};
  size_t unit = 0;
  while (unit < sizeof units / sizeof *units - 1 && duration < units[unit].size)
    unit++;
  double amount = (double)duration / (double)units[unit].size;
  duration_text result;
  (void)snprintf(result.text, sizeof result.text, "%.*f %s", amount < 10, amount, units[unit].name);
  return result;
}

static void print_time(FILE *out, const eddy_activity *item) {
  if (!item->timed)
    (void)fprintf(out, ", for %s", eddy__duration(item->time).text);
  else if (item->time < 0)
    (void)fprintf(out, ", due %s ago", eddy__duration(-item->time).text);
  else
    (void)fprintf(out, ", due in %s", eddy__duration(item->time).text);
}

static void print_site(FILE *out, const char *site) {
  if (site)
    (void)fprintf(out, " at %s", site);
}

static void print_line(FILE *out, const eddy_activity *item, size_t count) {
  int indents = item->depth < MOST_INDENTS ? (int)item->depth : MOST_INDENTS;
  (void)fprintf(out, "  %*s", 2 * indents, "");
  if (item->depth > MOST_INDENTS)
    (void)fprintf(out, "[depth %u] ", item->depth);
  if (count > 1)
    (void)fprintf(out, "%zu x ", count);
  (void)fputs(item->type, out);
  if (item->name)
    (void)fprintf(out, " \"%s\"", item->name);
  print_site(out, item->site);
  if (item->waits_in) {
    (void)fprintf(out, ": waits in %s", item->waits_in);
    print_site(out, item->wait_site);
  } else if (item->kind == EDDY_ACTIVITY_TASK) {
    (void)fputs(item->returned ? ": has returned" : ": running", out);
  }
  if (item->waits_in || item->kind == EDDY_ACTIVITY_RUNNABLE)
    print_time(out, item);
  (void)fprintf(out, "%s%s\n", item->unreferenced ? " (unreferenced)" : "",
                item->cancelled ? " (cancelled)" : "");
}

static bool same_text(const char *a, const char *b) { return a == b || (a && b && !strcmp(a, b)); }

static bool are_alike(const eddy_activity *a, const eddy_activity *b) {
  return a->depth == b->depth && same_text(a->type, b->type) && same_text(a->name, b->name) &&
         same_text(a->site, b->site) && same_text(a->waits_in, b->waits_in) &&
         same_text(a->wait_site, b->wait_site) && a->unreferenced == b->unreferenced &&
         a->cancelled == b->cancelled && a->returned == b->returned;
}

static int take_item(const eddy_activity *item, void *data) {
  printer *self = data;
  if (self->count && !are_alike(item, &self->last)) {
    /* The last of a run needs its own line if the next item is its child. */
    bool is_parent = self->count > 1 && item->depth > self->last.depth;
    print_line(self->out, &self->first, self->count - is_parent);
    if (is_parent)
      print_line(self->out, &self->last, 1);
    self->count = 0;
  }
  if (self->count++ == 0)
    self->first = *item;
  self->last = *item;
  return 0;
}

void eddy__print_tree(FILE *out) {
  printer self = {.out = out};
  eddy_inspect(take_item, &self);
  if (self.count)
    print_line(out, &self.first, self.count);
  else
    (void)fputs("  nothing is open\n", out);
}

int eddy_dump(FILE *out) {
  if (!eddy_loop_current())
    return eddy__inspect_refuse();
  (void)fprintf(out, "eddy: dump in turn %ju\n", (uintmax_t)eddy__turn());
  eddy__print_tree(out);
  return fflush(out) || ferror(out) ? eddy_fail(-EIO, "cannot write the dump") : 0;
}
