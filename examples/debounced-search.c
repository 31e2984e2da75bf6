/* Search as you type: wait for a pause, skip repeats, and abandon a search that is out of date. */
#include <eddy/eddy.h>
#include <string.h>

static const char *const words[] = {"ebb", "eddy", "edge", "edit", "float", "flood", "flow"};

/* Stands in for a text box: what it holds, and how long until the next key. */
static int type_query(eddy_emitter *out, void *data) {
  static const struct {
    char *text;
    int pause;
  } keys[] = {{"e", 50}, {"ed", 900}, {"edx", 50}, {"ed", 900}, {"f", 350}, {"fl", 0}, {"flow", 0}};
  for (size_t i = 0; i < sizeof keys / sizeof *keys; i++) {
    EDDY_TRY(eddy_emit(out, eddy_pointer(keys[i].text, NULL)));
    EDDY_TRY(eddy_sleep(EDDY_MS(keys[i].pause)));
  }
  return 0;
}

static int find_words(eddy_emitter *out, void *query) {
  printf("searching for %s\n", (char *)query);
  EDDY_TRY(eddy_sleep(EDDY_MS(200))); /* a slow server; a newer query cancels this */
  for (size_t i = 0; i < sizeof words / sizeof *words; i++)
    if (strncmp(words[i], query, strlen(query)) == 0)
      EDDY_TRY(eddy_emit(out, eddy_pointer((void *)words[i], NULL)));
  return 0;
}

static eddy_flow *search(eddy_value *query, void *data) {
  return eddy_flow_new(find_words, query->pointer);
}

static int show(eddy_value *word, void *data) {
  printf("  %s\n", (char *)word->pointer);
  return 0;
}

static int app(void *data) {
  eddy_flow *flow = eddy_flow_new(type_query, NULL);
  flow = eddy_flow_debounce(flow, EDDY_MS(300));
  flow = eddy_flow_distinct_until_changed(flow, &eddy_strings);
  flow = eddy_flow_flat_map_latest(flow, search, NULL);
  return eddy_flow_collect(flow, show, NULL);
}

/* On the virtual clock the pauses take no time. Use eddy_main() to watch them. */
int main(void) { return eddy_main_with(app, NULL, &(eddy_loop_options){.virtual_time = true}); }
