add_compile_definitions(EDDY_KEEP_CALLER_SITE EDDY_VERSION="${PROJECT_VERSION}")
add_subdirectory(jobs)

# Every build compiles this, so that the compiler and the linter see it.
add_library(eddy-cli-no-javascript OBJECT no_javascript.c)
target_link_libraries(eddy-cli-no-javascript PRIVATE eddy-headers)

add_executable(eddy-cli main.c load_jobs.c)
if(TARGET eddy-js)
  file(GLOB sources CONFIGURE_DEPENDS run/*.c)
  target_sources(eddy-cli PRIVATE ${sources})
  target_link_libraries(eddy-cli PRIVATE eddy-js-static)
else()
  target_link_libraries(eddy-cli PRIVATE eddy-cli-no-javascript)
endif()
target_link_libraries(eddy-cli PRIVATE eddy ${CMAKE_DL_LIBS})
if(EDDY_COVERAGE) # the counts are written by destructors
  target_compile_definitions(eddy-cli PRIVATE _exit=exit)
endif()
set_target_properties(eddy-cli PROPERTIES
  OUTPUT_NAME eddy RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR} ${EDDY_FINAL_RPATH})

# The command loads these when it first needs them.
add_dependencies(eddy-cli eddy-web eddy-fetch eddy-cli-jobs)
