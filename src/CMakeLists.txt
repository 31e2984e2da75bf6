include(${PROJECT_SOURCE_DIR}/cmake/hardening.cmake)

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(URING REQUIRED IMPORTED_TARGET liburing>=2.3)

add_library(eddy-headers INTERFACE)
target_include_directories(eddy-headers INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                           $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
# Without probes, one huge frame could step over a task's guard pages.
target_compile_options(eddy-headers INTERFACE -fstack-clash-protection)

eddy_library(eddy DIRECTORIES sys/linux loop async io inspect LINKS PkgConfig::URING Threads::Threads)
target_compile_options(eddy-objects PRIVATE -iquote ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_definitions(eddy-objects PRIVATE EDDY_HAVE_LIBURING)
# Pairing a list's two pointers in a vector register slows every hand-over of a job by a tenth.
target_compile_options(eddy-objects PRIVATE -fno-tree-slp-vectorize)
# Without this, a prefetch for writing only reads, and leaves the line shared with other threads.
if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  target_compile_options(eddy-objects PRIVATE -mprfchw)
endif()

if(NOT EDDY_CORE_ONLY)
  foreach(layer web fetch jobs js cli)
    if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/${layer}/CMakeLists.txt)
      add_subdirectory(${layer})
    endif()
  endforeach()
endif()
