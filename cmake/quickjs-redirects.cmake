# Defines the target eddy-quickjs: the archive that quickjs.cmake found, with the redirections that
# src/js/engine/mend.h describes.
file(GLOB_RECURSE engine_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/js/engine/*.c)
set(redirect ${PROJECT_SOURCE_DIR}/src/js/tools/redirect.js)
add_custom_command(OUTPUT engine.o mends.inc
  COMMAND ${EDDY_NODE} ${redirect} ${EDDY_LINKER} ${EDDY_OBJCOPY} ${EDDY_QUICKJS_ARCHIVE}
          ${CMAKE_CURRENT_BINARY_DIR} ${engine_sources}
  DEPENDS ${redirect} ${EDDY_QUICKJS_ARCHIVE} ${engine_sources}
  COMMENT "Redirecting QuickJS's functions")

add_library(eddy-quickjs STATIC ${CMAKE_CURRENT_BINARY_DIR}/engine.o)
set_target_properties(eddy-quickjs PROPERTIES LINKER_LANGUAGE C
  ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_include_directories(eddy-quickjs SYSTEM INTERFACE ${EDDY_QUICKJS_INCLUDE})
target_link_libraries(eddy-quickjs INTERFACE m Threads::Threads)
