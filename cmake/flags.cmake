set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

add_compile_definitions(_GNU_SOURCE)
# Callbacks have fixed shapes, so most leave a parameter unused.
add_compile_options(-Wall -Wextra -Wno-unused-parameter -fno-semantic-interposition)
# GCC clears and copies small structs with "rep" instructions, which take 20 ns just to start.
if(CMAKE_C_COMPILER_ID STREQUAL "GNU" AND CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  add_compile_options(-mmemset-strategy=vector_loop:512:noalign,libcall:-1:noalign
                      -mmemcpy-strategy=vector_loop:512:noalign,libcall:-1:noalign)
endif()
# A newer compiler's new warning should stop whoever works on eddy, but not whoever installs it.
if(EDDY_TESTS)
  add_compile_options(-Werror)
endif()
# Creation sites read "examples/x.c:12", wherever the checkout is.
add_compile_options("-fmacro-prefix-map=${PROJECT_SOURCE_DIR}/=")

# A build for a checker also asserts the invariants, as a debug build does.
if(EDDY_SANITIZE)
  add_compile_options(-UNDEBUG)
endif()

if(EDDY_SANITIZE STREQUAL "valgrind")
  # Valgrind 3.19 cannot read Clang's DWARF 5.
  add_compile_options(-gdwarf-4)
elseif(EDDY_SANITIZE)
  add_compile_options(-fsanitize=${EDDY_SANITIZE} -fno-sanitize-recover=all
                      -fno-omit-frame-pointer -O1)
  add_link_options(-fsanitize=${EDDY_SANITIZE})
  # A sanitizer calls dlopen() on our behalf, which honours a program's RPATH but not its RUNPATH.
  add_link_options(LINKER:--disable-new-dtags)
endif()

# Clang's ASan build also has the fuzzers of tests/fuzz. Depth means nothing across task stacks.
if(EDDY_TESTS AND EDDY_SANITIZE MATCHES "address" AND CMAKE_C_COMPILER_ID STREQUAL "Clang")
  set(EDDY_FUZZ ON)
  add_compile_options(-fsanitize=fuzzer-no-link -fno-sanitize-coverage=stack-depth)
  add_link_options(-fsanitize=fuzzer-no-link)
endif()

if(EDDY_COVERAGE)
  # Counts that threads race for could make a line look run.
  add_compile_options(--coverage -fprofile-update=atomic)
  add_link_options(--coverage)
endif()
