cmake_minimum_required(VERSION 3.20)
project(eddy VERSION 0.1.0 LANGUAGES C)

option(EDDY_CORE_ONLY "Build libeddy alone, which needs only liburing" OFF)
option(EDDY_EXAMPLES "Build the examples" ON)
option(EDDY_TESTS "Build the tests, which need cmocka and Node 20" OFF)
set(EDDY_SANITIZE "" CACHE STRING "Sanitizers to build with: address,undefined or thread")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "" FORCE)
endif()

include(cmake/flags.cmake)
include(cmake/library.cmake)

add_subdirectory(src)
if(EDDY_EXAMPLES)
  add_subdirectory(examples)
endif()
if(EDDY_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
