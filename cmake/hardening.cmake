# For src/ alone. scripts/check-hardening looks for these in the binaries. A sanitizer does its own
# checking, which the fortified functions would hide from it.
if(EDDY_HARDEN AND NOT EDDY_SANITIZE)
  # Fortifying needs optimisation. Some compilers define a level of their own.
  add_compile_options(-fstack-protector-strong
    "$<$<CONFIG:Release,RelWithDebInfo,MinSizeRel>:-U_FORTIFY_SOURCE;-D_FORTIFY_SOURCE=2>")
  # The scheduler parses nothing, and guards on all its frames would cost it 2 to 4%.
  file(GLOB_RECURSE scheduler sys/linux/backend.c sys/linux/requests.c sys/linux/epoll.c sys/linux/uring*.c
       sys/linux/clocks.c sys/linux/fibers*.c loop/*.c async/*.c)
  set_property(SOURCE ${scheduler} APPEND PROPERTY COMPILE_OPTIONS -fstack-protector)
  add_link_options(LINKER:-z,relro,-z,now,-z,noexecstack)
  include(CheckPIESupported)
  check_pie_supported()
endif()

# Tasks have no shadow stacks. One object without the mark keeps the loader from turning them on.
if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  set_property(SOURCE sys/linux/fibers.c APPEND PROPERTY COMPILE_OPTIONS -fcf-protection=none)
endif()
