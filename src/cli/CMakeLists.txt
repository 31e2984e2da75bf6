file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_executable(eddy-cli ${sources})
target_link_libraries(eddy-cli PRIVATE eddy-js-static eddy)
target_compile_definitions(eddy-cli PRIVATE EDDY_KEEP_CALLER_SITE EDDY_VERSION="${PROJECT_VERSION}")
if(EDDY_COVERAGE) # the counts are written by destructors
  target_compile_definitions(eddy-cli PRIVATE _exit=exit)
endif()
set_target_properties(eddy-cli PROPERTIES
  OUTPUT_NAME eddy RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR} ${EDDY_FINAL_RPATH})

# The command loads these when it first needs them.
foreach(layer web fetch jobs)
  if(TARGET eddy-${layer})
    add_dependencies(eddy-cli eddy-${layer})
  endif()
endforeach()
