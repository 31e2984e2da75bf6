include(${PROJECT_SOURCE_DIR}/cmake/hardening.cmake)

find_package(Threads REQUIRED)

add_library(eddy-headers INTERFACE)
target_include_directories(eddy-headers INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                           $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
# Without probes, one huge frame could step over a task's guard pages.
target_compile_options(eddy-headers INTERFACE -fstack-clash-protection)

set(layers sys/linux loop async io inspect)
if(EDDY_HAVE_LIBURING)
  eddy_library(eddy DIRECTORIES ${layers} LINKS PkgConfig::URING Threads::Threads)
  target_compile_definitions(eddy-objects PRIVATE EDDY_HAVE_LIBURING)
else()
  eddy_library(eddy DIRECTORIES ${layers} EXCEPT "/sys/linux/uring[^/]*$" LINKS Threads::Threads)
endif()
target_compile_options(eddy-objects PRIVATE -iquote ${CMAKE_CURRENT_SOURCE_DIR})
# Pairing a list's two pointers in a vector register slows the queueing of every callback by a tenth.
target_compile_options(eddy-objects PRIVATE -fno-tree-slp-vectorize)
# Without this, a prefetch for writing only reads, and leaves the line shared with other threads.
if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  target_compile_options(eddy-objects PRIVATE -mprfchw)
endif()

if(NOT EDDY_CORE_ONLY)
  find_package(PkgConfig REQUIRED)
  add_subdirectory(web)
  add_subdirectory(fetch)
  add_subdirectory(jobs)
  if(EDDY_HAVE_JAVASCRIPT)
    add_subdirectory(js)
  endif()
  add_subdirectory(cli)
endif()
