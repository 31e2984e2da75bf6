# A release that changes a public structure, macro or signature must count this up, so that a program
# built for an earlier one fails to load. So must exports.map and EDDY_LIBRARY() in shared_library.h.
set(EDDY_ABI 1)

# eddy_library(NAME DIRECTORIES dir... [EXCEPT regex] [USES eddy-library...] [LINKS library...])
#
# Compiles the C files under the directories once, into the shared library NAME and the static
# library NAME-static, and installs both. Settings for the sources themselves go on the target
# NAME-objects. Other projects know the libraries as eddy::NAME and eddy::NAME-static.
function(eddy_library name)
  cmake_parse_arguments(ARG "" "EXCEPT" "DIRECTORIES;USES;LINKS" ${ARGN})
  list(TRANSFORM ARG_DIRECTORIES APPEND "/*.c")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${ARG_DIRECTORIES})
  if(ARG_EXCEPT)
    list(FILTER sources EXCLUDE REGEX ${ARG_EXCEPT})
  endif()

  add_library(${name}-objects OBJECT ${sources})
  target_compile_definitions(${name}-objects PRIVATE EDDY_KEEP_CALLER_SITE)
  target_link_libraries(${name}-objects PRIVATE eddy-headers ${ARG_LINKS})

  add_library(${name} SHARED $<TARGET_OBJECTS:${name}-objects>)
  target_link_libraries(${name} PUBLIC eddy-headers ${ARG_USES} PRIVATE ${ARG_LINKS})
  target_link_options(${name} PRIVATE "LINKER:-Bsymbolic-functions" "LINKER:-z,nodelete"
                      "LINKER:--version-script=${PROJECT_SOURCE_DIR}/cmake/exports.map")
  set_target_properties(${name} PROPERTIES
    VERSION ${EDDY_ABI}.${PROJECT_VERSION} SOVERSION ${EDDY_ABI} ${EDDY_FINAL_RPATH}
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

  list(TRANSFORM ARG_USES APPEND "-static" OUTPUT_VARIABLE static_uses)
  list(TRANSFORM ARG_LINKS REPLACE ".+" "$<BUILD_INTERFACE:\\0>" OUTPUT_VARIABLE build_links)
  add_library(${name}-static STATIC $<TARGET_OBJECTS:${name}-objects>)
  target_link_libraries(${name}-static PUBLIC eddy-headers ${static_uses} PRIVATE ${build_links})
  set_target_properties(${name}-static PROPERTIES
    OUTPUT_NAME ${name} ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

  add_library(eddy::${name} ALIAS ${name})
  add_library(eddy::${name}-static ALIAS ${name}-static)
  eddy_install_library(${name} "${ARG_USES}" "${ARG_LINKS}")
endfunction()

# Sets `result` to the eddy libraries whose headers `source` includes, or to NOTFOUND if one of them
# is not part of this build.
function(eddy_libraries_included source result)
  file(STRINGS ${source} includes REGEX "^#include <eddy/")
  set(libraries "")
  foreach(include ${includes})
    if(include MATCHES "/(tls|http|service|routes|digest|websocket|broadcast|events)")
      list(APPEND libraries eddy-web)
    elseif(include MATCHES "/(fetch|jobs|js)[._/]")
      list(APPEND libraries eddy-${CMAKE_MATCH_1})
    else()
      list(APPEND libraries eddy)
    endif()
  endforeach()
  list(REMOVE_DUPLICATES libraries)
  foreach(library ${libraries})
    if(NOT TARGET ${library})
      set(libraries NOTFOUND)
    endif()
  endforeach()
  set(${result} "${libraries}" PARENT_SCOPE)
endfunction()
