cmake_minimum_required(VERSION 3.21)
project(eddy VERSION 0.1.0 LANGUAGES C
        DESCRIPTION "Node.js's async model as a small, fast runtime in C")

# Inside another project, eddy asks for nothing but liburing unless it is told to.
string(COMPARE NOTEQUAL ${CMAKE_SOURCE_DIR} ${PROJECT_SOURCE_DIR} embedded)
option(EDDY_CORE_ONLY "Build libeddy alone, which needs only liburing" ${embedded})
option(EDDY_EXAMPLES "Build the examples" ${PROJECT_IS_TOP_LEVEL})
option(EDDY_TESTS "Build the tests, which need cmocka and Node 20" OFF)
option(EDDY_HARDEN "Protect stacks, fortify C library calls and bind symbols at load" ${PROJECT_IS_TOP_LEVEL})
option(EDDY_COVERAGE "Count the lines that run, for scripts/coverage.mjs" OFF)
set(EDDY_SANITIZE "" CACHE STRING "The checker to build for: address,undefined or thread or valgrind")

if(NOT CMAKE_BUILD_TYPE AND PROJECT_IS_TOP_LEVEL)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "" FORCE)
endif()

include(cmake/flags.cmake)
include(cmake/install.cmake)
include(cmake/library.cmake)

add_subdirectory(src)
eddy_install_project()
if(EDDY_EXAMPLES)
  add_subdirectory(examples)
endif()
if(EDDY_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(PROJECT_IS_TOP_LEVEL)
  add_subdirectory(bench EXCLUDE_FROM_ALL)
  include(cmake/package.cmake)
endif()
