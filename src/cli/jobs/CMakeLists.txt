# The dashboard's page and script are compiled in as strings.
set(strings "")
foreach(kind html js)
  set(file ${CMAKE_CURRENT_SOURCE_DIR}/dashboard/page.${kind})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
  file(READ ${file} hex HEX)
  string(REGEX REPLACE "(..)" "0x\\1," bytes ${hex})
  string(APPEND strings "static const char page_${kind}[] = {${bytes}0};\n")
endforeach()
file(CONFIGURE OUTPUT dashboard_page.h CONTENT "${strings}")

file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(eddy-cli-jobs-objects OBJECT ${sources})
target_include_directories(eddy-cli-jobs-objects PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
pkg_check_modules(CLI_JOBS REQUIRED IMPORTED_TARGET jansson libcrypto)
# libcsv has no pkg-config file.
find_library(CSV_LIBRARY csv REQUIRED)
target_link_libraries(eddy-cli-jobs-objects PUBLIC eddy-headers PkgConfig::CLI_JOBS ${CSV_LIBRARY})
set_target_properties(eddy-cli-jobs-objects PROPERTIES C_VISIBILITY_PRESET hidden)

# ../load_jobs.c loads this. It lies beside the libraries, so the command's search path finds it.
add_library(eddy-cli-jobs MODULE)
target_link_libraries(eddy-cli-jobs PRIVATE eddy-cli-jobs-objects eddy-jobs)
set_target_properties(eddy-cli-jobs PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR} ${EDDY_FINAL_RPATH})
