add_subdirectory(jobs)

add_executable(eddy-cli main.c load_jobs.c)
if(TARGET eddy-js)
  file(GLOB sources CONFIGURE_DEPENDS run/*.c)
  target_sources(eddy-cli PRIVATE ${sources})
  target_link_libraries(eddy-cli PRIVATE eddy-js-static)
else()
  target_sources(eddy-cli PRIVATE no_javascript.c)
endif()
target_link_libraries(eddy-cli PRIVATE eddy ${CMAKE_DL_LIBS})
target_compile_definitions(eddy-cli PRIVATE EDDY_KEEP_CALLER_SITE EDDY_VERSION="${PROJECT_VERSION}")
if(EDDY_COVERAGE) # the counts are written by destructors
  target_compile_definitions(eddy-cli PRIVATE _exit=exit)
endif()
set_target_properties(eddy-cli PROPERTIES
  OUTPUT_NAME eddy RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR} ${EDDY_FINAL_RPATH})

# The command loads these when it first needs them.
add_dependencies(eddy-cli eddy-web eddy-fetch eddy-cli-jobs)
