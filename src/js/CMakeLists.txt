include(${PROJECT_SOURCE_DIR}/cmake/quickjs-redirects.cmake)

# Even the static library links the shared libeddy: the modules that it loads must share its loop.
eddy_library(eddy-js DIRECTORIES engine bindings profiles LINKS eddy eddy-quickjs ${CMAKE_DL_LIBS})
target_link_libraries(eddy-js PUBLIC eddy)
target_include_directories(eddy-js-objects PRIVATE . ${CMAKE_CURRENT_BINARY_DIR})
add_dependencies(eddy-js-objects eddy-quickjs) # for mends.inc
target_compile_definitions(eddy-js-objects PRIVATE EDDY_VERSION="${PROJECT_VERSION}")

# bindings/NAME.c is the binding NAME.
file(GLOB bindings CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/bindings bindings/*.c)
if(EDDY_COVERAGE)
  list(APPEND bindings coverage.c)
  target_sources(eddy-js-objects PRIVATE tools/coverage-binding.c)
  set_property(SOURCE tools/coverage-binding.c
               PROPERTY COMPILE_DEFINITIONS MARKS_FILE="${CMAKE_CURRENT_BINARY_DIR}/marks")
  set(pack_options --coverage)
endif()
list(TRANSFORM bindings REPLACE "(.*)\\.c" "BINDING(\\1)\n")
string(JOIN "" bindings ${bindings})
file(CONFIGURE OUTPUT bindings.inc CONTENT "${bindings}")

# lib/**/*.js, engine/mends/*.js and the npm packages that they require become bytecode inside the
# library.
add_executable(eddy-js-compile tools/compile.c engine/compiler.c)
target_include_directories(eddy-js-compile PRIVATE .)
target_link_libraries(eddy-js-compile PRIVATE eddy-headers eddy-quickjs)
file(GLOB mends CONFIGURE_DEPENDS engine/mends/*.c)
foreach(mend ${mends})
  file(STRINGS ${mend} mends_compiler REGEX "^#include \"engine/compiler.h\"")
  if(mends_compiler)
    target_sources(eddy-js-compile PRIVATE ${mend})
  endif()
endforeach()
file(GLOB_RECURSE scripts CONFIGURE_DEPENDS lib/*.js engine/mends/*.js)
add_custom_command(OUTPUT bytecode.c BYPRODUCTS bytecode.bin
  COMMAND ${EDDY_NODE} ${CMAKE_CURRENT_SOURCE_DIR}/tools/pack.js $<TARGET_FILE:eddy-js-compile>
          ${CMAKE_CURRENT_BINARY_DIR} ${pack_options}
  DEPENDS eddy-js-compile tools/pack.js tools/package-edits.js tools/coverage-marks.js ${scripts}
          ${PROJECT_SOURCE_DIR}/package-lock.json
  COMMENT "Compiling the JavaScript library")
target_sources(eddy-js-objects PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/bytecode.c)

# The licences of what is compiled in. QuickJS's is the first comment of its header.
file(READ ${EDDY_QUICKJS_INCLUDE}/quickjs/quickjs.h header)
string(FIND "${header}" "*/" end)
string(SUBSTRING "${header}" 2 ${end} licence)
file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/licences/quickjs "${licence}\n")
install(DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/licences/ DESTINATION ${EDDY_LICENCES})
