# EDDY_TEST_RUNNER is the command that C tests run under, if any: Valgrind or an emulator.
if(EDDY_SANITIZE STREQUAL "valgrind")
  find_program(EDDY_VALGRIND valgrind REQUIRED)
  # A thread that lives at exit is "possibly lost". Some tests have a malloc() of their own.
  set(EDDY_TEST_RUNNER ${EDDY_VALGRIND} --quiet --error-exitcode=99 --exit-on-first-error=yes
      --leak-check=full --errors-for-leak-kinds=definite --show-leak-kinds=definite
      --soname-synonyms=somalloc=nouserintercepts --fair-sched=yes --vgdb=no)
  target_compile_definitions(test-support PUBLIC UNDER_VALGRIND=1)
elseif(CMAKE_CROSSCOMPILING_EMULATOR)
  set(EDDY_TEST_RUNNER ${CMAKE_CROSSCOMPILING_EMULATOR})
  target_compile_definitions(test-support PUBLIC UNDER_QEMU=1)
endif()

# qemu-user has no io_uring, and Valgrind does not see what the kernel writes for it.
if(EDDY_TEST_RUNNER OR NOT EDDY_HAVE_LIBURING)
  set(EDDY_TEST_BACKENDS epoll)
else()
  set(EDDY_TEST_BACKENDS uring epoll)
endif()

# Puts a script that starts `program` under the runner where test scripts expect the program.
function(eddy_hide_behind_runner program)
  set_target_properties(${program} PROPERTIES SUFFIX .bin)
  list(JOIN EDDY_TEST_RUNNER "' '" runner)
  file(GENERATE OUTPUT ${program} CONTENT "#!/bin/sh\nexec '${runner}' \"$0.bin\" \"$@\"\n"
       FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE)
endfunction()
