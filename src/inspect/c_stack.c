/* A C stack with names. dladdr() knows only exported functions, and callbacks are mostly static, so
 * the names come from each file's symbol table. This runs in a snapshot, and frees nothing. */
#include "inspect.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <fcntl.h>
#include <link.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { MOST_FRAMES = 64 };

static const char *map_file(const char *path) {
  int fd = open(path, O_RDONLY | O_CLOEXEC);
  if (fd < 0)
    return NULL;
  const char *file = mmap(NULL, lseek(fd, 0, SEEK_END), PROT_READ, MAP_PRIVATE, fd, 0);
  close(fd);
  return file == MAP_FAILED ? NULL : file;
}

static const char *function_at(const char *path, uintptr_t address) {
  const char *file = map_file(path);
  if (!file)
    return NULL;
  const Elf64_Ehdr *header = (const Elf64_Ehdr *)file;
  const Elf64_Shdr *sections = (const Elf64_Shdr *)(file + header->e_shoff);
  for (const Elf64_Shdr *table = sections; table < sections + header->e_shnum; table++) {
    if (table->sh_type != SHT_SYMTAB && table->sh_type != SHT_DYNSYM)
      continue;
    const Elf64_Sym *symbols = (const Elf64_Sym *)(file + table->sh_offset);
    for (size_t i = 0; i < table->sh_size / sizeof *symbols; i++)
      if (ELF64_ST_TYPE(symbols[i].st_info) == STT_FUNC &&
          address - symbols[i].st_value < symbols[i].st_size)
        return file + sections[table->sh_link].sh_offset + symbols[i].st_name;
  }
  return NULL;
}

static void print_frame(FILE *out, const char *code) {
  Dl_info info;
  struct link_map *object;
  if (!dladdr1(code, &info, (void **)&object, RTLD_DL_LINKMAP)) {
    (void)fprintf(out, "    at %p\n", code);
    return;
  }
  uintptr_t address = (uintptr_t)code - object->l_addr;
  const char *name = function_at(*object->l_name ? object->l_name : "/proc/self/exe", address);
  (void)fprintf(out, "    at %s (%s+%#jx)\n", name ?: "?", basename(info.dli_fname),
                (uintmax_t)address);
}

void eddy__print_c_stack(FILE *out, const void *handler_return) {
  void *frames[MOST_FRAMES];
  int count = backtrace(frames, MOST_FRAMES), first = 0;
  for (int i = 0; i < count && !first; i++)
    if (frames[i] == handler_return)
      first = i + 1;
  /* Except in the interrupted frame, an address is that of the instruction after the call. */
  for (int i = first; i < count; i++)
    print_frame(out, (const char *)frames[i] - (i > first));
}
