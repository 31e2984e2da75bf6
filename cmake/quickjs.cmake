# Finds a static QuickJS: the system's if it has a suitable one, else that in .deps/quickjs.

# With Clang, CMake picks LLVM's tools, which read our options differently.
if(CMAKE_OBJDUMP MATCHES "llvm-[^/]*$")
  find_program(EDDY_OBJDUMP objdump REQUIRED)
  find_program(EDDY_OBJCOPY objcopy REQUIRED)
  set(CMAKE_OBJDUMP ${EDDY_OBJDUMP})
  set(CMAKE_OBJCOPY ${EDDY_OBJCOPY})
endif()

function(eddy_find_quickjs)
  foreach(prefix ${CMAKE_PREFIX_PATH} /usr/local /usr ${PROJECT_SOURCE_DIR}/.deps/quickjs)
    set(header ${prefix}/include/quickjs/quickjs.h)
    file(GLOB archives ${prefix}/lib*/quickjs/libquickjs.a
         ${prefix}/lib/${CMAKE_LIBRARY_ARCHITECTURE}/quickjs/libquickjs.a)
    if(NOT EXISTS ${header} OR NOT archives)
      continue()
    endif()
    list(GET archives 0 archive)
    file(STRINGS ${header} recent REGEX "JS_SetModulePrivateValue")
    # Hooks need a build whose functions have their own sections and call each other by name.
    execute_process(COMMAND ${CMAKE_OBJDUMP} -r -j .text.js_execute_sync_module
                    -j .text.js_relational_slow ${archive} OUTPUT_VARIABLE calls ERROR_QUIET)
    if(recent AND calls MATCHES "JS_PromiseResult" AND calls MATCHES "js_compare_bigint[^.]")
      set(EDDY_QUICKJS_INCLUDE ${prefix}/include CACHE PATH "The parent of quickjs/")
      set(EDDY_QUICKJS_ARCHIVE ${archive} CACHE FILEPATH "libquickjs.a")
      return()
    endif()
    message(STATUS "Passing over the QuickJS in ${prefix}: too old, or not built with "
            "-fPIC -ffunction-sections")
  endforeach()
  message(FATAL_ERROR "QuickJS 2025-09-13 or later was not found. `make` fetches it, or run:\n"
          "  micromamba create -y -p .deps/quickjs -c conda-forge quickjs\n"
          "To build libeddy alone, pass -DEDDY_CORE_ONLY=ON.")
endfunction()

if(NOT EXISTS "${EDDY_QUICKJS_ARCHIVE}")
  unset(EDDY_QUICKJS_ARCHIVE CACHE)
  unset(EDDY_QUICKJS_INCLUDE CACHE)
  eddy_find_quickjs()
endif()
