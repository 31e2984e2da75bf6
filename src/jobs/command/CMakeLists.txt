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
target_sources(eddy-jobs-objects PRIVATE ${sources})
target_include_directories(eddy-jobs-objects PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
