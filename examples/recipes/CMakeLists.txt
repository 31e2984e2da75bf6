# Each recipe is built only where the library that it is about is installed.
eddy_find_optional(LIBUV libuv>=1.44.2 uv.h uv_version)
eddy_find_optional(LIBPQ libpq libpq-fe.h PQlibVersion)
eddy_find_optional(SQLITE sqlite3 sqlite3.h sqlite3_libversion)

function(eddy_recipe name library)
  if(${library}_FOUND)
    add_executable(recipe-${name} ${name}.c)
    set_target_properties(recipe-${name} PROPERTIES OUTPUT_NAME ${name})
    target_link_libraries(recipe-${name} PRIVATE eddy-static PkgConfig::${library})
  endif()
endfunction()

eddy_recipe(eddy-in-libuv LIBUV)
eddy_recipe(libuv-in-eddy LIBUV)
eddy_recipe(postgres-cancel LIBPQ)
eddy_recipe(sqlite-deadline SQLITE)
