cmake_minimum_required(VERSION 3.21)

# CMake reads CC only once. The Makefile compares this, and starts afresh if CC has changed. It must
# be taken before project(), which sets CC itself.
if(NOT EXISTS ${CMAKE_BINARY_DIR}/CMakeCache.txt)
  set(EDDY_FIRST_CC "$ENV{CC}" CACHE INTERNAL "")
endif()

project(eddy VERSION 0.1.0 LANGUAGES C
        DESCRIPTION "Node.js's async model as a small, fast runtime in C")

include(cmake/optional.cmake)

# Inside another project, eddy needs no other library unless it is told to build more.
string(COMPARE NOTEQUAL ${CMAKE_SOURCE_DIR} ${PROJECT_SOURCE_DIR} embedded)
option(EDDY_CORE_ONLY "Build libeddy alone, which needs no other library" ${embedded})
eddy_optional_part(EDDY_LIBURING "Build the io_uring backend, which needs liburing")
eddy_optional_part(EDDY_JAVASCRIPT "Build libeddy-js and `eddy run`, which need QuickJS and Node")
option(EDDY_EXAMPLES "Build the examples" ${PROJECT_IS_TOP_LEVEL})
option(EDDY_TESTS "Build the tests, which need cmocka and Node 20" OFF)
option(EDDY_HARDEN "Protect stacks, fortify C library calls and bind symbols at load" ${PROJECT_IS_TOP_LEVEL})
option(EDDY_COVERAGE "Count the lines that run, for scripts/coverage.mjs" OFF)
set(EDDY_SANITIZE "" CACHE STRING "The checker to build for: address,undefined or thread or valgrind")

if(NOT CMAKE_BUILD_TYPE AND PROJECT_IS_TOP_LEVEL)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "" FORCE)
endif()

include(cmake/flags.cmake)
if(EDDY_LIBURING)
  eddy_find_optional(URING liburing>=2.3 liburing.h io_uring_submit_and_get_events)
endif()
eddy_decide(EDDY_HAVE_LIBURING EDDY_LIBURING "${URING_OBSTACLE}"
            "built with the backends io_uring and epoll" "built with the backend epoll alone")
if(NOT EDDY_CORE_ONLY)
  include(cmake/javascript.cmake)
endif()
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
