# Tests are found by name, in the folder of their layer, and each runs once on each backend:
#   LAYER/NAME_test.c     a cmocka program
#   LAYER/NAME.test.mjs   a script for Node's test runner; EDDY_BUILD names the build folder
#   LAYER/NAME_program.c  a program for such a script to run, as tests/LAYER-NAME-program
# Other C files in a layer's folder are linked into each of its tests and programs.
# A test whose source holds the word THREADED gets that label, and also runs under TSan.
find_package(PkgConfig REQUIRED)
pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)
find_program(EDDY_NODE node HINTS ${PROJECT_SOURCE_DIR}/.deps/node/bin REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS support/*.c)
add_library(test-support STATIC ${sources})
target_include_directories(test-support PUBLIC support)
target_link_libraries(test-support PUBLIC eddy-headers PkgConfig::CMOCKA)
target_compile_definitions(test-support INTERFACE SOURCE_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}/")
if(EDDY_HAVE_LIBURING)
  target_compile_definitions(test-support PUBLIC HAVE_LIBURING=1)
endif()
if(EDDY_SANITIZE)
  target_compile_definitions(test-support PUBLIC SANITIZED=1)
endif()

include(${PROJECT_SOURCE_DIR}/cmake/test-runner.cmake)

function(eddy_test name source)
  file(STRINGS ${source} threaded REGEX "THREADED")
  foreach(backend ${EDDY_TEST_BACKENDS})
    add_test(NAME ${name}.${backend} COMMAND ${ARGN})
    set(labels ${backend})
    if(threaded)
      list(APPEND labels threaded)
    endif()
    set_tests_properties(${name}.${backend} PROPERTIES
      TIMEOUT 300 SKIP_RETURN_CODE 77 LABELS "${labels}" ENVIRONMENT
      "EDDY_BACKEND=${backend};EDDY_BUILD=${PROJECT_BINARY_DIR};EDDY_SANITIZE=${EDDY_SANITIZE}")
  endforeach()
endfunction()

function(eddy_test_layer layer)
  file(GLOB helpers CONFIGURE_DEPENDS ${layer}/*.c)
  set(mains ${helpers})
  list(FILTER mains INCLUDE REGEX "_(test|program)\\.c$")
  list(FILTER helpers EXCLUDE REGEX "_(test|program)\\.c$")
  set(libraries test-support ${ARGN})
  if(helpers)
    add_library(${layer}-test-support STATIC ${helpers})
    target_link_libraries(${layer}-test-support PUBLIC ${libraries})
    set(libraries ${layer}-test-support)
  endif()
  foreach(source ${mains})
    get_filename_component(name ${source} NAME_WE)
    string(REPLACE "_" "-" name ${layer}-${name})
    add_executable(${name} ${source})
    target_link_libraries(${name} PRIVATE ${libraries})
    if(name MATCHES "^(.*)-test$")
      eddy_test(${CMAKE_MATCH_1} ${source} ${EDDY_TEST_RUNNER} $<TARGET_FILE:${name}>)
    elseif(EDDY_TEST_RUNNER)
      eddy_hide_behind_runner(${name})
    endif()
  endforeach()

  file(GLOB scripts CONFIGURE_DEPENDS ${layer}/*.test.mjs)
  foreach(script ${scripts})
    get_filename_component(name ${script} NAME_WE)
    eddy_test(${layer}-${name} ${script} ${EDDY_NODE} ${script})
  endforeach()
endfunction()

foreach(layer loop async io inspect examples)
  eddy_test_layer(${layer} eddy)
endforeach()
# These call private functions, which only the static library has to give.
add_library(eddy-private INTERFACE)
target_link_libraries(eddy-private INTERFACE eddy-static)
target_compile_options(eddy-private INTERFACE -iquote ${PROJECT_SOURCE_DIR}/src)
if(EDDY_HAVE_LIBURING)
  target_link_libraries(eddy-private INTERFACE PkgConfig::URING)
endif()
eddy_test_layer(sys eddy-private)
target_link_libraries(async-float-mode-test PRIVATE m)
foreach(layer web fetch jobs js)
  if(TARGET eddy-${layer})
    eddy_test_layer(${layer} eddy-${layer})
  endif()
endforeach()
# What lies beneath the HTTP client, which is private too.
if(TARGET eddy-fetch)
  find_package(OpenSSL 3 REQUIRED)
  eddy_test_layer(dial eddy-fetch-static eddy-private OpenSSL::Crypto)
endif()
if(TARGET eddy-js AND TARGET eddy-jobs)
  eddy_test_layer(soak eddy)
  # A sanitizer cannot start under a cap on memory.
  if(NOT EDDY_SANITIZE)
    eddy_test_layer(limits eddy-jobs)
  endif()
endif()

add_subdirectory(faults)

# Certificates are made afresh, so that none is checked in. C tests find them under CERTIFICATES.
if(TARGET eddy-web)
  set(certificates ${CMAKE_CURRENT_BINARY_DIR}/certificates)
  add_custom_command(OUTPUT ${certificates}/locked.key DEPENDS web/make-certificates
                     COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/web/make-certificates ${certificates})
  add_custom_target(test-certificates DEPENDS ${certificates}/locked.key)
  add_dependencies(test-support test-certificates)
  target_compile_definitions(test-support INTERFACE CERTIFICATES="${certificates}/")
endif()

add_subdirectory(fuzz)

# eddy_script_test(FOLDER NAME): FOLDER/NAME.test.mjs, for which the backend makes no difference.
function(eddy_script_test folder name)
  add_test(NAME ${folder}-${name} COMMAND ${EDDY_NODE} ${CMAKE_CURRENT_SOURCE_DIR}/${folder}/${name}.test.mjs)
  set_tests_properties(${folder}-${name} PROPERTIES
    TIMEOUT 300 LABELS ${folder} ENVIRONMENT EDDY_BUILD=${PROJECT_BINARY_DIR})
endfunction()

# These build programs as users build them, with the machine's own compilers and no checker.
if(NOT EDDY_SANITIZE AND NOT EDDY_COVERAGE AND NOT CMAKE_CROSSCOMPILING)
  eddy_script_test(cxx programs)
  eddy_script_test(headers strict)
  eddy_script_test(headers misuse)
  eddy_script_test(headers exports)
endif()

# So are the manual's samples, against an install of this whole build.
if(TARGET eddy-js AND NOT EDDY_SANITIZE)
  eddy_script_test(docs samples)
  eddy_script_test(docs text)
endif()
