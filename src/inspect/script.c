/* The loop's script engine, if it has one, and the sites that it has named. */
#include "inspect.h"
#include "table.h"

#include <stdlib.h>
#include <string.h>

typedef struct scripting {
  eddy_script *script;
  int exact_users;
  pointer_table sites; /* of strings */
} scripting;

static void free_sites(void *data) {
  scripting *self = data;
  if (self->sites.count)
    eddy_site_set(NULL);
  eddy__pointers_free(&self->sites);
}

static const eddy_loop_state_type scripting_type = {sizeof(scripting), free_sites};

void *eddy__inspect_state(const eddy_loop_state_type *type) {
  return eddy_loop_current() ? eddy_loop_state(type) : NULL;
}

int eddy__inspect_refuse(void) {
  return eddy_loop_current() ? -ENOMEM : eddy_fail(-EPERM, "this thread has no loop");
}

static eddy_script *attached(void) {
  const scripting *self = eddy_loop_state(&scripting_type);
  return self ? self->script : NULL;
}

int eddy_script_attach(eddy_script *script) {
  scripting *self = eddy__inspect_state(&scripting_type);
  if (!self)
    return eddy__inspect_refuse();
  self->script = script;
  eddy__want_exact_sites(0);
  return 0;
}

void eddy__want_exact_sites(int change) {
  scripting *self = eddy_loop_state(&scripting_type);
  if (!self)
    return;
  self->exact_users += change;
  if (self->script)
    self->script->exact_sites = self->exact_users > 0;
}

static bool is_same_text(const void *a, const void *b) { return strcmp(a, b) == 0; }

static uint64_t hash_text(const char *text) {
  uint64_t hash = 0;
  for (; *text; text++)
    hash = hash * 131 + (unsigned char)*text;
  return hash;
}

const char *eddy_site_keep(const char *site) {
  scripting *self = eddy__inspect_state(&scripting_type);
  if (!self)
    return NULL;
  uint64_t hash = hash_text(site);
  return eddy__pointers_find(&self->sites, hash, is_same_text, site)
             ?: eddy__pointers_add(&self->sites, hash, strdup(site));
}

const char *eddy__site_of(const eddy_runnable *runnable) {
  eddy_script *script = attached();
  return script ? script->site_of(script, runnable) : runnable->site;
}

bool eddy__is_callback(const eddy_runnable *runnable) {
  eddy_script *script = attached();
  return !runnable->internal && !(script && script->postpones(script, runnable));
}

bool eddy__print_script_stack(FILE *out) {
  eddy_script *script = attached();
  return script && script->print_stack(script, out);
}
