/* An intrusive circular list. The head is a link like any other. */
#ifndef EDDY_LIST_H
#define EDDY_LIST_H

#include <eddy/base.h>

typedef struct eddy_link {
  struct eddy_link *next, *previous;
} eddy_link;

/* The struct of `type` whose `member` is at `pointer`. */
#define EDDY_CONTAINER(pointer, type, member) ((type *)((char *)(pointer)-offsetof(type, member)))

/* Visits each link. The body must not remove it. */
#define EDDY_LIST_EACH(link, list)                                                                 \
  for (eddy_link *link = (list)->next; (link) != (list); (link) = (link)->next)

/* Makes an empty list, or a link that is in no list. */
static inline void eddy_list_init(eddy_link *list) { list->next = list->previous = list; }

/* True for a list with no links, and for a link that is in no list. */
static inline bool eddy_list_empty(const eddy_link *list) { return list->next == list; }

/* Appends `link`, which must be in no list. */
static inline void eddy_list_push(eddy_link *list, eddy_link *link) {
  eddy_link *last = list->previous;
  link->next = list;
  link->previous = last;
  last->next = link;
  list->previous = link;
}

/* Takes `link` out of its list, if it is in one. */
static inline void eddy_list_remove(eddy_link *link) {
  eddy_link *next = link->next, *previous = link->previous;
  previous->next = next;
  next->previous = previous;
  eddy_list_init(link);
}

/* Removes and returns the first link, or NULL. */
static inline eddy_link *eddy_list_pop(eddy_link *list) {
  eddy_link *first = list->next;
  if (first == list)
    return NULL;
  list->next = first->next;
  first->next->previous = list;
  eddy_list_init(first);
  return first;
}

/* Moves every link of `from` to the end of `list`. */
static inline void eddy_list_splice(eddy_link *list, eddy_link *from) {
  if (eddy_list_empty(from))
    return;
  eddy_link *first = from->next, *last = from->previous;
  first->previous = list->previous;
  list->previous->next = first;
  last->next = list;
  list->previous = last;
  eddy_list_init(from);
}

#endif
