# Finds a static QuickJS: the system's if it has a suitable one, else that in .deps/quickjs.

# The mends in src/js/engine rest on what is private to this release. scripts/setup reads this line.
set(EDDY_QUICKJS_VERSION 2025-09-13)

# Not CMake's choices, which with Clang are LLVM's tools: those read our options differently.
find_program(EDDY_LINKER ld REQUIRED)
find_program(EDDY_OBJCOPY objcopy REQUIRED)
find_program(EDDY_OBJDUMP objdump REQUIRED)

# Sets `flaw` to why eddy cannot use the archive, or to nothing.
function(eddy_check_quickjs archive flaw)
  # The header has no version, but the engine's report on its memory does.
  file(STRINGS ${archive} heading REGEX "QuickJS memory usage -- " LIMIT_COUNT 1)
  string(REGEX MATCH "[0-9]+[-.][0-9]+[-.][0-9]+" version "${heading}")
  # Redirection needs functions that have their own sections and call each other by name.
  execute_process(COMMAND ${EDDY_OBJDUMP} -r -j .text.js_execute_sync_module ${archive}
                  OUTPUT_VARIABLE calls ERROR_QUIET)
  if(NOT version STREQUAL EDDY_QUICKJS_VERSION)
    set(${flaw} "its version is '${version}', and eddy needs exactly ${EDDY_QUICKJS_VERSION}" PARENT_SCOPE)
  elseif(NOT calls MATCHES "JS_PromiseResult")
    set(${flaw} "it was not built with -fPIC -ffunction-sections" PARENT_SCOPE)
  else()
    set(${flaw} "" PARENT_SCOPE)
  endif()
endfunction()

function(eddy_find_quickjs)
  set(passed_over "")
  foreach(prefix ${CMAKE_PREFIX_PATH} /usr/local /usr ${PROJECT_SOURCE_DIR}/.deps/quickjs)
    file(GLOB archives ${prefix}/lib*/quickjs/libquickjs.a
         ${prefix}/lib/${CMAKE_LIBRARY_ARCHITECTURE}/quickjs/libquickjs.a)
    if(NOT EXISTS ${prefix}/include/quickjs/quickjs.h OR NOT archives)
      continue()
    endif()
    list(GET archives 0 archive)
    eddy_check_quickjs(${archive} flaw)
    if(NOT flaw)
      set(EDDY_QUICKJS_INCLUDE ${prefix}/include CACHE PATH "The parent of quickjs/")
      set(EDDY_QUICKJS_ARCHIVE ${archive} CACHE FILEPATH "libquickjs.a")
      return()
    endif()
    string(APPEND passed_over "${archive} is refused: ${flaw}.\n")
  endforeach()
  string(REPLACE "-" "." conda_version ${EDDY_QUICKJS_VERSION})
  message(FATAL_ERROR "${passed_over}QuickJS ${EDDY_QUICKJS_VERSION} was not found. `make` fetches it, or run:\n"
          "  micromamba create -y -p .deps/quickjs -c conda-forge quickjs==${conda_version}\n"
          "To build libeddy alone, pass -DEDDY_CORE_ONLY=ON.")
endfunction()

if(EXISTS "${EDDY_QUICKJS_ARCHIVE}")
  # The user named it, or it was found earlier and may have been upgraded since.
  eddy_check_quickjs(${EDDY_QUICKJS_ARCHIVE} flaw)
  if(flaw)
    message(FATAL_ERROR "${EDDY_QUICKJS_ARCHIVE} is refused: ${flaw}.")
  endif()
else()
  unset(EDDY_QUICKJS_ARCHIVE CACHE)
  unset(EDDY_QUICKJS_INCLUDE CACHE)
  eddy_find_quickjs()
endif()
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${EDDY_QUICKJS_ARCHIVE})
