# The parts that a build can do without, and the summary that says which it has.

# Declares an option that is ON, OFF or AUTO, which means "if this machine has what it takes".
function(eddy_optional_part option description)
  set(${option} AUTO CACHE STRING "${description}: ON, OFF or AUTO")
  set_property(CACHE ${option} PROPERTY STRINGS AUTO ON OFF)
endfunction()

# Adds a line to summary.txt in the build folder, which `make` prints when it has finished.
function(eddy_summarise line)
  message(STATUS "eddy: ${line}")
  file(APPEND ${PROJECT_BINARY_DIR}/summary.txt "eddy: ${line}\n")
endfunction()
file(WRITE ${PROJECT_BINARY_DIR}/summary.txt "")

# Sets `result` to whether to build a part. `obstacle` is why it cannot be built, or empty.
function(eddy_decide result option obstacle if_built if_left_out)
  string(TOUPPER "${${option}}" wish)
  if(NOT wish)
    set(obstacle "${option} is off")
  elseif(obstacle AND NOT wish STREQUAL "AUTO")
    message(FATAL_ERROR "${option} is on, but ${obstacle}.")
  endif()
  if(obstacle)
    eddy_summarise("${if_left_out}: ${obstacle}")
    set(${result} OFF PARENT_SCOPE)
  else()
    eddy_summarise("${if_built}")
    set(${result} ON PARENT_SCOPE)
  endif()
endfunction()

# Looks for a library that the build can do without. If NAME_FOUND is then true, PkgConfig::NAME is
# its target; otherwise NAME_OBSTACLE says why not.
#
# pkg-config describes the system's libraries, whatever the compiler. One with a C library of its
# own, such as musl-gcc, cannot use those, so a program that takes `function` from `header` is
# built too. It is also run, because the linker accepts some libraries that the loader then refuses.
function(eddy_find_optional name module header function)
  find_package(PkgConfig QUIET)
  # Without this, CMake would remember a library that has since been removed.
  unset(${name}_FOUND CACHE)
  if(PKG_CONFIG_FOUND)
    pkg_check_modules(${name} QUIET IMPORTED_TARGET ${module})
  endif()
  set(obstacle "")
  if(NOT ${name}_FOUND)
    set(obstacle "pkg-config finds no ${module}")
  else()
    set(probe ${PROJECT_BINARY_DIR}/probes/${name})
    file(CONFIGURE OUTPUT ${probe}/probe.c CONTENT
         "#include <${header}>\nvoid *volatile used = (void *)${function};\nint main(void) { return !used; }\n")
    set(program ${probe} ${probe}/probe.c COMPILE_DEFINITIONS -D_GNU_SOURCE LINK_LIBRARIES PkgConfig::${name})
    if(CMAKE_CROSSCOMPILING)
      set(probe_status 0)
      try_compile(probe_built ${program})
    else()
      try_run(probe_status probe_built ${program})
    endif()
    if(NOT probe_built OR NOT probe_status EQUAL 0)
      set(obstacle "${CMAKE_C_COMPILER} cannot use the installed ${module}")
      set(${name}_FOUND OFF PARENT_SCOPE)
    endif()
  endif()
  set(${name}_OBSTACLE "${obstacle}" PARENT_SCOPE)
endfunction()
