/* Names for addresses of code. dladdr() knows only exported functions, and callbacks are mostly
 * static, so the names come from each file's symbol table. This runs in a snapshot, and frees
 * nothing. */
#include "snapshot.h"

#include <fcntl.h>
#include <link.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

static const char *map_file(const char *path) {
  int fd = open(path, O_RDONLY | O_CLOEXEC);
  if (fd < 0)
    return NULL;
  const char *file = mmap(NULL, lseek(fd, 0, SEEK_END), PROT_READ, MAP_PRIVATE, fd, 0);
  close(fd);
  return file == MAP_FAILED ? NULL : file;
}

/* Fills in the function of a place in the file that is loaded at `base`. */
static void find_function(code_place *place, const char *path, uintptr_t base) {
  const char *file = map_file(path);
  if (!file)
    return;
  const Elf64_Ehdr *header = (const Elf64_Ehdr *)file;
  const Elf64_Shdr *sections = (const Elf64_Shdr *)(file + header->e_shoff);
  for (const Elf64_Shdr *table = sections; table < sections + header->e_shnum; table++) {
    if (table->sh_type != SHT_SYMTAB && table->sh_type != SHT_DYNSYM)
      continue;
    const Elf64_Sym *symbols = (const Elf64_Sym *)(file + table->sh_offset);
    for (size_t i = 0; i < table->sh_size / sizeof *symbols; i++) {
      if (ELF64_ST_TYPE(symbols[i].st_info) != STT_FUNC ||
          place->frame.address - symbols[i].st_value >= symbols[i].st_size)
        continue;
      place->frame.function = file + sections[table->sh_link].sh_offset + symbols[i].st_name;
      place->function = base + symbols[i].st_value;
      return;
    }
  }
}

static int search_object(struct dl_phdr_info *object, size_t size, void *data) {
  code_place *place = data;
  uintptr_t address = place->frame.address - object->dlpi_addr;
  for (const Elf64_Phdr *each = object->dlpi_phdr; each < object->dlpi_phdr + object->dlpi_phnum;
       each++) {
    if (each->p_type != PT_LOAD || !(each->p_flags & PF_X) ||
        address - each->p_vaddr >= each->p_memsz)
      continue;
    /* The program's own name is empty in glibc, and may be a relative path in musl. */
    bool is_program = (uintptr_t)object->dlpi_phdr == getauxval(AT_PHDR);
    const char *path = is_program ? program_invocation_name : object->dlpi_name;
    const char *slash = strrchr(path, '/');
    place->segment = object->dlpi_addr + each->p_vaddr;
    place->frame = (sys_frame){.file = slash ? slash + 1 : path, .address = address};
    find_function(place, is_program ? "/proc/self/exe" : path, object->dlpi_addr);
    return 1;
  }
  return 0;
}

code_place eddy__linux_locate(uintptr_t address) {
  code_place place = {.frame.address = address};
  dl_iterate_phdr(search_object, &place);
  return place;
}
