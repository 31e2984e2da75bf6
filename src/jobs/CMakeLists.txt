pkg_check_modules(JOBS REQUIRED IMPORTED_TARGET sqlite3>=3.35 hiredis jansson libcrypto)

# The Redis script is compiled in as a string.
set(script ${CMAKE_CURRENT_SOURCE_DIR}/store/redis.lua)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${script})
file(READ ${script} hex HEX)
string(REGEX REPLACE "(..)" "0x\\1," bytes ${hex})
file(CONFIGURE OUTPUT redis_script.h CONTENT "static const char redis_script[] = {${bytes}0};\n")

eddy_library(eddy-jobs DIRECTORIES . EXCEPT command USES eddy-web
             LINKS PkgConfig::JOBS Threads::Threads)
target_include_directories(eddy-jobs-objects PRIVATE ${CMAKE_CURRENT_BINARY_DIR})

if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/command/CMakeLists.txt)
  add_subdirectory(command)
endif()
