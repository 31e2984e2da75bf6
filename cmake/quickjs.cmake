# Finds the one QuickJS that eddy works with, and sets EDDY_QUICKJS_ARCHIVE and EDDY_QUICKJS_INCLUDE.
# If there is none, EDDY_QUICKJS_OBSTACLE says why.
#
# The mends in src/js/engine rest on what is private to one commit, and on which functions its
# compiler has left whole. So the search takes only conda-forge's build. A build of your own has to
# be named, by its prefix in EDDY_QUICKJS: see docs/install.md.

# scripts/setup reads this line.
set(EDDY_QUICKJS_PACKAGE "quickjs=2025.09.13=*_1")
set(EDDY_QUICKJS_COMMIT f1139494d18a2053630c5ed3384a42bb70db3c53)
# Months of commits share this version, so the header is compared too.
set(EDDY_QUICKJS_VERSION 2025-09-13)
set(EDDY_QUICKJS_HEADER 2e6c5a5906f182ddae389f9711070208d26aaa92241543192456bfb32b4f6e3f)

set(EDDY_QUICKJS "$ENV{EDDY_QUICKJS}" CACHE PATH "The prefix of a QuickJS that you have built")

# Not CMake's choices, which with Clang are LLVM's tools: those read our options differently.
find_program(EDDY_LINKER ld REQUIRED)
find_program(EDDY_OBJCOPY objcopy REQUIRED)
find_program(EDDY_OBJDUMP objdump REQUIRED)

# Sets `result` to why eddy cannot use this QuickJS, or to nothing.
function(eddy_check_quickjs archive header result)
  # The header has no version, but the engine's report on its memory does.
  file(STRINGS ${archive} marks REGEX "QuickJS memory usage -- |^GCC: ")
  string(REGEX MATCH "usage -- ([-0-9]+)" found "${marks}")
  set(version "${CMAKE_MATCH_1}")
  file(SHA256 ${header} digest)
  # Redirection needs functions that have their own sections and call each other by name.
  execute_process(COMMAND ${EDDY_OBJDUMP} -r -j .text.js_execute_sync_module ${archive}
                  OUTPUT_VARIABLE calls ERROR_QUIET)
  set(flaw "")
  if(NOT version STREQUAL EDDY_QUICKJS_VERSION)
    set(flaw "its version is '${version}'")
  elseif(NOT digest STREQUAL EDDY_QUICKJS_HEADER)
    set(flaw "its header is that of another commit")
  elseif(NOT calls MATCHES "JS_PromiseResult")
    set(flaw "it was not built with -fPIC -ffunction-sections")
  elseif(NOT EDDY_QUICKJS AND NOT marks MATCHES "conda-forge")
    set(flaw "it is not conda-forge's build, and EDDY_QUICKJS does not name it")
  endif()
  set(${result} "${flaw}" PARENT_SCOPE)
endfunction()

function(eddy_find_quickjs)
  set(prefixes ${EDDY_QUICKJS})
  if(NOT prefixes)
    set(prefixes ${PROJECT_SOURCE_DIR}/.deps/quickjs ${CMAKE_PREFIX_PATH} /usr/local /usr)
  endif()
  set(refusals "")
  foreach(prefix ${prefixes})
    set(header ${prefix}/include/quickjs/quickjs.h)
    file(GLOB archives ${prefix}/lib*/quickjs/libquickjs.a
         ${prefix}/lib/${CMAKE_LIBRARY_ARCHITECTURE}/quickjs/libquickjs.a)
    if(NOT EXISTS ${header} OR NOT archives)
      continue()
    endif()
    list(GET archives 0 archive)
    eddy_check_quickjs(${archive} ${header} flaw)
    if(NOT flaw)
      set(EDDY_QUICKJS_INCLUDE ${prefix}/include CACHE INTERNAL "")
      set(EDDY_QUICKJS_ARCHIVE ${archive} CACHE INTERNAL "")
      # An upgrade in place is checked again.
      set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${archive} ${header})
      return()
    endif()
    string(APPEND refusals "the QuickJS in ${prefix} is refused: ${flaw}; ")
  endforeach()
  string(CONCAT obstacle "${refusals}it needs exactly QuickJS ${EDDY_QUICKJS_VERSION}, which `make` "
         "fetches if micromamba is installed (see docs/install.md)")
  # Whoever names an engine wants JavaScript.
  if(EDDY_QUICKJS)
    message(FATAL_ERROR "EDDY_QUICKJS names no engine that eddy can use: ${obstacle}. "
            "The commit is ${EDDY_QUICKJS_COMMIT}.")
  endif()
  set(EDDY_QUICKJS_OBSTACLE "${obstacle}" PARENT_SCOPE)
endfunction()

eddy_find_quickjs()
