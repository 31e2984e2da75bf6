# Defines the target quickjs: a static QuickJS from the system if it has a suitable one, else from
# .deps/quickjs.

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
    # Only a position-independent build fits in a shared library, and only there does the engine
    # call its own exported functions by name, which src/js/engine/stack.c depends on.
    execute_process(COMMAND ${CMAKE_OBJDUMP} -r ${archive} COMMAND grep -c "GOT.* JS_DefinePropertyValue\\b"
                    OUTPUT_VARIABLE calls OUTPUT_STRIP_TRAILING_WHITESPACE)
    if(recent AND calls GREATER 0)
      set(EDDY_QUICKJS_INCLUDE ${prefix}/include CACHE PATH "The folder that holds quickjs/quickjs.h")
      set(EDDY_QUICKJS_ARCHIVE ${archive} CACHE FILEPATH "libquickjs.a")
      return()
    endif()
    message(STATUS "Passing over the QuickJS in ${prefix}: too old, or not built with -fPIC -fno-plt")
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

# A copy in which the function that stack.c replaces is weak.
set(archive ${PROJECT_BINARY_DIR}/libeddy-quickjs.a)
if(${EDDY_QUICKJS_ARCHIVE} IS_NEWER_THAN ${archive} OR ${CMAKE_CURRENT_LIST_FILE} IS_NEWER_THAN ${archive})
  execute_process(COMMAND ${CMAKE_OBJCOPY} --strip-debug --weaken-symbol=JS_DefinePropertyValue
                  ${EDDY_QUICKJS_ARCHIVE} ${archive} COMMAND_ERROR_IS_FATAL ANY)
endif()

add_library(quickjs STATIC IMPORTED GLOBAL)
set_target_properties(quickjs PROPERTIES IMPORTED_LOCATION ${archive}
  INTERFACE_INCLUDE_DIRECTORIES ${EDDY_QUICKJS_INCLUDE}
  INTERFACE_LINK_LIBRARIES "m;Threads::Threads")
