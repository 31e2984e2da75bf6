# NAME_test.c holds scenarios, which harness/ runs with each fault in turn: see harness/faults.h.

pkg_check_modules(URING REQUIRED IMPORTED_TARGET liburing)

# It stands in for functions that are called before a sanitizer is ready.
file(GLOB sources CONFIGURE_DEPENDS harness/*.c)
add_library(faults-harness OBJECT ${sources})
target_compile_options(faults-harness PRIVATE -fno-sanitize=all -fno-lto -fno-builtin)
target_include_directories(faults-harness PUBLIC harness)
target_link_libraries(faults-harness PUBLIC test-support eddy PkgConfig::URING ${CMAKE_DL_LIBS})

function(faults_test name)
  foreach(library ${ARGN})
    if(NOT TARGET ${library})
      return()
    endif()
  endforeach()
  add_executable(faults-${name}-test ${name}_test.c)
  target_link_libraries(faults-${name}-test PRIVATE faults-harness ${ARGN})
  set_target_properties(faults-${name}-test PROPERTIES ENABLE_EXPORTS ON)
  eddy_test(faults-${name} ${name}_test.c faults-${name}-test)
endfunction()

faults_test(harness)
faults_test(async)
faults_test(io)
faults_test(web eddy-web eddy-fetch)
faults_test(jobs eddy-jobs jobs-test-support)
faults_test(command eddy-cli-jobs-objects eddy-jobs)
faults_test(js eddy-js)
