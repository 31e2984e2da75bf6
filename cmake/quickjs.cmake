# Defines the target quickjs: a static QuickJS from the system if it has a suitable one, else from
# .deps/quickjs.

# src/js/engine/hooks.h says what these are for.
set(EDDY_QUICKJS_HOOKS JS_DefinePropertyValue JS_PromiseResult JS_NewObjectProtoClass JS_EnqueueJob)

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
    execute_process(COMMAND ${CMAKE_OBJDUMP} -r -j .text.js_execute_sync_module ${archive}
                    OUTPUT_VARIABLE calls ERROR_QUIET)
    if(recent AND calls MATCHES "JS_PromiseResult")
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

# A copy in which the engine's own calls to each hooked function NAME go to eddy__js_hook_NAME.
# That name is weak, so a program without the hook gets the original. NAME itself stays as it was.
set(archive ${PROJECT_BINARY_DIR}/libeddy-quickjs.a)
if(${EDDY_QUICKJS_ARCHIVE} IS_NEWER_THAN ${archive} OR
   ${CMAKE_CURRENT_LIST_FILE} IS_NEWER_THAN ${archive})
  set(edits "")
  foreach(name ${EDDY_QUICKJS_HOOKS})
    list(APPEND edits --redefine-sym ${name}=eddy__js_hook_${name}
         --weaken-symbol eddy__js_hook_${name} --add-symbol ${name}=.text.${name}:0,global,function)
  endforeach()
  set(checked WORKING_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR} COMMAND_ERROR_IS_FATAL ANY)
  execute_process(COMMAND ${CMAKE_OBJCOPY} --strip-debug ${EDDY_QUICKJS_ARCHIVE} engine.a
                  ${checked})
  execute_process(COMMAND ${CMAKE_AR} x engine.a quickjs.o ${checked})
  execute_process(COMMAND ${CMAKE_OBJCOPY} ${edits} quickjs.o ${checked})
  execute_process(COMMAND ${CMAKE_AR} rs engine.a quickjs.o ${checked})
  file(RENAME ${CMAKE_CURRENT_BINARY_DIR}/engine.a ${archive})
endif()

add_library(quickjs STATIC IMPORTED GLOBAL)
set_target_properties(quickjs PROPERTIES IMPORTED_LOCATION ${archive}
  INTERFACE_INCLUDE_DIRECTORIES ${EDDY_QUICKJS_INCLUDE}
  INTERFACE_LINK_LIBRARIES "m;Threads::Threads")
