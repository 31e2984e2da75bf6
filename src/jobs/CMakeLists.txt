pkg_check_modules(JOBS REQUIRED IMPORTED_TARGET sqlite3>=3.35 hiredis jansson libcrypto)

# Joins parts of the Redis script, in order, into a header that defines the string `name`.
function(join_script name)
  set(hex "")
  foreach(part ${ARGN})
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS store/lua/${part}.lua)
    file(READ store/lua/${part}.lua part_hex HEX)
    string(APPEND hex ${part_hex})
  endforeach()
  string(REGEX REPLACE "(..)" "0x\\1," bytes ${hex})
  file(CONFIGURE OUTPUT ${name}.h CONTENT "static const char ${name}[] = {${bytes}0};\n")
endfunction()

# Redis makes a script's functions anew for each call, so adding has a short script of its own.
join_script(redis_add_script queue storage jobs guards add main)
join_script(redis_script queue storage jobs guards leases exchange retention settings read main)
join_script(redis_renew_script renew)

eddy_library(eddy-jobs DIRECTORIES . USES eddy-web LINKS PkgConfig::JOBS Threads::Threads)
target_include_directories(eddy-jobs-objects PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
