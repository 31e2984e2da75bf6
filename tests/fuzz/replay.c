/* In place of libFuzzer: gives the target each file that is named. */
#include "fuzz.h"

#include <stdio.h>

int main(int argc, char **argv) {
  CHECK(argc > 1);
  replaying = true;
  for (int i = 1; i < argc; i++) {
    static uint8_t input[64 << 10];
    FILE *file = fopen(argv[i], "re");
    CHECK(file);
    size_t size = fread(input, 1, sizeof input, file);
    CHECK(feof(file) && fclose(file) == 0);
    fprintf(stderr, "%s\n", argv[i]);
    LLVMFuzzerTestOneInput(input, size);
  }
  return 0;
}
