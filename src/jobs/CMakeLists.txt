pkg_check_modules(JOBS REQUIRED IMPORTED_TARGET sqlite3>=3.35 hiredis jansson libcrypto)

# The parts of the Redis script are joined, in this order, and compiled in as a string.
set(hex "")
foreach(part queue storage jobs add members exchange settings read main)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS store/lua/${part}.lua)
  file(READ store/lua/${part}.lua part_hex HEX)
  string(APPEND hex ${part_hex})
endforeach()
string(REGEX REPLACE "(..)" "0x\\1," bytes ${hex})
file(CONFIGURE OUTPUT redis_script.h CONTENT "static const char redis_script[] = {${bytes}0};\n")

eddy_library(eddy-jobs DIRECTORIES . EXCEPT command USES eddy-web
             LINKS PkgConfig::JOBS Threads::Threads)
target_include_directories(eddy-jobs-objects PRIVATE ${CMAKE_CURRENT_BINARY_DIR})

if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/command/CMakeLists.txt)
  add_subdirectory(command)
endif()
