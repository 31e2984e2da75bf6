/* The descriptors that eddy inherited, as from <(...), 3>>log or make's job server. Commands get
 * them too. They are the ones without close-on-exec, which all of eddy's own have. */
#include "work.h"

#include <dirent.h>
#include <fcntl.h>

/* Where /proc cannot say which are open, the numbers below this are tried. */
enum { USUAL_LIMIT = 1024 };

static int add_if_inherited(descriptor_list *list, int fd) {
  if (fd <= STDERR_FILENO || fcntl(fd, F_GETFD) != 0)
    return 0;
  int *longer = reallocarray(list->numbers, list->count + 1, sizeof *longer);
  if (!longer)
    return -ENOMEM;
  list->numbers = longer;
  list->numbers[list->count++] = fd;
  return 0;
}

int cli_inherited_list(descriptor_list *list) {
  int result = 0;
  DIR *open_ones = opendir("/proc/self/fd");
  if (!open_ones) {
    for (int fd = 0; fd < USUAL_LIMIT && result == 0; fd++)
      result = add_if_inherited(list, fd);
    return result;
  }
  for (const struct dirent *entry; result == 0 && (entry = readdir(open_ones));)
    result = add_if_inherited(list, (int)strtol(entry->d_name, NULL, 10));
  closedir(open_ones);
  return result;
}

int cli_inherited_first_gap(const descriptor_list *list) {
  int fd = STDERR_FILENO + 1;
  for (size_t i = 0; i < list->count && list->numbers[i] == fd; i++)
    fd++;
  return fd;
}
