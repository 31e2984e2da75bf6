# Defines the target quickjs, from the archive that quickjs.cmake found.

# src/js/engine/hooks.h says what these are for.
set(EDDY_QUICKJS_HOOKS JS_DefinePropertyValue JS_PromiseResult JS_NewObjectProtoClass JS_EnqueueJob)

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
  # This one is static, so it gets both names, and its caller is then pointed at the weak one.
  set(place .text.js_compare_bigint:0)
  list(APPEND edits --add-symbol eddy__js_hook_js_compare_bigint=${place},weak,function
       --add-symbol eddy__js_compare_bigint=${place},global,function)
  set(checked WORKING_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR} COMMAND_ERROR_IS_FATAL ANY)
  execute_process(COMMAND ${CMAKE_OBJCOPY} --strip-debug ${EDDY_QUICKJS_ARCHIVE} engine.a
                  ${checked})
  execute_process(COMMAND ${CMAKE_AR} x engine.a quickjs.o ${checked})
  execute_process(COMMAND ${CMAKE_OBJCOPY} ${edits} quickjs.o ${checked})
  execute_process(COMMAND ${EDDY_NODE} ${PROJECT_SOURCE_DIR}/src/js/tools/redirect-call.js quickjs.o
                  js_relational_slow eddy__js_hook_js_compare_bigint ${checked})
  execute_process(COMMAND ${CMAKE_AR} rs engine.a quickjs.o ${checked})
  file(RENAME ${CMAKE_CURRENT_BINARY_DIR}/engine.a ${archive})
endif()

add_library(quickjs STATIC IMPORTED GLOBAL)
set_target_properties(quickjs PROPERTIES IMPORTED_LOCATION ${archive}
  INTERFACE_INCLUDE_DIRECTORIES ${EDDY_QUICKJS_INCLUDE}
  INTERFACE_LINK_LIBRARIES "m;Threads::Threads")
