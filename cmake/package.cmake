# `make deb` packs what `make install` would install.
set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The eddy project")
set(CPACK_PACKAGE_DESCRIPTION
    "The eddy command, which runs Node programs and durable jobs, and the C libraries\n\
with their headers: an event loop, tasks, promises, flows, TLS, HTTP and a job queue.")
set(CPACK_RESOURCE_FILE_LICENSE ${PROJECT_SOURCE_DIR}/LICENSE)
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION libs)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS ca-certificates)
# Scripts load these on first use, so the search for linked libraries misses them.
if(TARGET eddy-js)
  set(CPACK_DEBIAN_PACKAGE_DEPENDS "libicu72, tzdata")
endif()
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
include(CPack)
