# Sets EDDY_HAVE_NODE, which the man pages need, and EDDY_HAVE_JAVASCRIPT. The JavaScript host takes
# QuickJS, and Node with the npm packages to compile its library.

find_program(EDDY_NODE node HINTS ${PROJECT_SOURCE_DIR}/.deps/node/bin)
execute_process(COMMAND ${EDDY_NODE} --version OUTPUT_VARIABLE version ERROR_QUIET)
string(REGEX MATCH "[0-9.]+" version "${version}")
if("${version}" VERSION_GREATER_EQUAL 20.11)
  set(EDDY_HAVE_NODE ON)
else()
  set(EDDY_HAVE_NODE OFF)
  unset(EDDY_NODE CACHE) # so that a later run searches again
endif()

set(obstacle "")
if(EDDY_JAVASCRIPT)
  include(${CMAKE_CURRENT_LIST_DIR}/quickjs.cmake)
  if(EDDY_QUICKJS_OBSTACLE)
    set(obstacle "${EDDY_QUICKJS_OBSTACLE}")
  elseif(NOT EDDY_HAVE_NODE)
    set(obstacle "there is no Node 20.11 or later to compile its library")
  elseif(NOT EXISTS ${PROJECT_SOURCE_DIR}/node_modules/acorn)
    set(obstacle "the npm packages are missing, which `scripts/setup javascript` installs")
  endif()
endif()
eddy_decide(EDDY_HAVE_JAVASCRIPT EDDY_JAVASCRIPT "${obstacle}" "built with JavaScript"
            "built without JavaScript (`eddy run` and libeddy-js)")
