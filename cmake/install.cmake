# The installed tree names no absolute path of its own, so it works wherever it is moved.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(EDDY_DOCUMENTS ${CMAKE_INSTALL_DATAROOTDIR}/doc/eddy)
set(EDDY_LICENCES ${EDDY_DOCUMENTS}/third-party)

# The command and the libraries find each other by these, also when they use dlopen().
file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set(CMAKE_INSTALL_RPATH "$ORIGIN;$ORIGIN/${bin_to_lib}")
set(CMAKE_BUILD_RPATH "$ORIGIN")
# CMake makes room for a later install path with empty entries, and the loader takes each of those
# to mean the working folder. So whatever is installed is built with its final path.
set(EDDY_FINAL_RPATH BUILD_WITH_INSTALL_RPATH ON)

# Sets `result` to what a user of an installed static library must link in place of the arguments.
# Archives, which that user's system lacks, are installed too, and named from the library folder.
function(eddy_installed_links result)
  set(links "")
  foreach(link ${ARGN})
    set(file ${link})
    set(further "")
    if(TARGET ${link})
      get_target_property(further ${link} INTERFACE_LINK_LIBRARIES)
      get_target_property(type ${link} TYPE)
      get_target_property(imported ${link} IMPORTED)
      if(type MATCHES "INTERFACE|OBJECT")
        set(file "")
      elseif(imported)
        get_target_property(file ${link} LOCATION)
      else()
        install(FILES $<TARGET_FILE:${link}> DESTINATION ${CMAKE_INSTALL_LIBDIR}/eddy)
        set(file "")
        list(APPEND links eddy/lib${link}.a)
      endif()
    endif()

    # glibc leaves empty archives behind for the libraries that it has absorbed.
    string(REGEX REPLACE "(/lib(dl|pthread|rt))\\.a$" "\\1.so" file "${file}")
    if(file MATCHES "/lib([^/]+)\\.so")
      list(APPEND links -l${CMAKE_MATCH_1})
    elseif(file MATCHES "/([^/]+\\.a)$")
      install(FILES ${file} DESTINATION ${CMAKE_INSTALL_LIBDIR}/eddy)
      list(APPEND links eddy/${CMAKE_MATCH_1})
    elseif(file MATCHES "^-")
      list(APPEND links ${file})
    elseif(file)
      list(APPEND links -l${file})
    endif()
    if(further)
      list(TRANSFORM further REPLACE "^\\$<LINK_ONLY:(.*)>$" "\\1")
      eddy_installed_links(further ${further})
      list(APPEND links ${further})
    endif()
  endforeach()
  set(${result} "${links}" PARENT_SCOPE)
endfunction()

# Installs both forms of a library from eddy_library(), and its pkg-config file.
function(eddy_install_library name uses links)
  install(TARGETS ${name} ${name}-static EXPORT eddy)
  # One of eddy's own among the links is needed as a shared library, even by the static form.
  foreach(link ${links})
    if(TARGET eddy::${link})
      list(REMOVE_ITEM links ${link})
      list(APPEND uses ${link})
      target_link_libraries(${name}-static INTERFACE $<INSTALL_INTERFACE:eddy::${link}>)
    endif()
  endforeach()
  eddy_installed_links(links ${links})
  foreach(link ${links})
    string(REGEX REPLACE "^eddy/" "$<INSTALL_PREFIX>/${CMAKE_INSTALL_LIBDIR}/eddy/" link ${link})
    target_link_libraries(${name}-static INTERFACE $<INSTALL_INTERFACE:${link}>)
  endforeach()

  list(TRANSFORM links REPLACE "^eddy/" "\${libdir}/eddy/")
  list(JOIN links " " private_links)
  list(JOIN uses ", " requires)
  file(RELATIVE_PATH lib_to_include ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
  file(RELATIVE_PATH lib_to_data ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_DATADIR})
  configure_file(${PROJECT_SOURCE_DIR}/cmake/library.pc.in ${name}.pc @ONLY)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${name}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endfunction()

# The man pages and completions are made from the headers and from the built command's --help.
function(eddy_install_man_pages)
  set(made ${PROJECT_BINARY_DIR}/manual)
  file(GLOB inputs CONFIGURE_DEPENDS scripts/manual/*.mjs include/eddy/*.h include/eddy/lowlevel/*.h)
  add_custom_command(OUTPUT ${made}/man/man1/eddy.1 DEPENDS eddy-cli eddy-jobs ${inputs}
    COMMAND ${EDDY_NODE} ${PROJECT_SOURCE_DIR}/scripts/manual/installed.mjs
            $<TARGET_FILE:eddy-cli> ${PROJECT_VERSION} ${made}
    COMMENT "Writing the man pages and completions" VERBATIM)
  add_custom_target(eddy-manual ALL DEPENDS ${made}/man/man1/eddy.1)
  install(DIRECTORY ${made}/man/ TYPE MAN MESSAGE_NEVER)
  install(DIRECTORY ${made}/completion/ TYPE DATA)
endfunction()

function(eddy_install_documents)
  install(FILES README.md CHANGELOG.md DESTINATION ${EDDY_DOCUMENTS})
  install(DIRECTORY docs examples DESTINATION ${EDDY_DOCUMENTS} MESSAGE_NEVER
          PATTERN CMakeLists.txt EXCLUDE)
  # The manual links to these.
  install(FILES bench/README.md DESTINATION ${EDDY_DOCUMENTS}/bench)
  install(FILES types/eddy.d.ts DESTINATION ${EDDY_DOCUMENTS}/types)

  # Debian looks for a package's licence under this name.
  file(READ LICENSE licence)
  file(CONFIGURE OUTPUT copyright CONTENT "${licence}
The licences of the code that is compiled in are in third-party, beside this file.\n")
  install(FILES ${PROJECT_BINARY_DIR}/copyright DESTINATION ${EDDY_DOCUMENTS})
endfunction()

# Installs what the libraries share, once all of them are defined.
function(eddy_install_project)
  install(DIRECTORY include/eddy TYPE INCLUDE)
  install(FILES src/inspect/eddy-gdb.py DESTINATION ${CMAKE_INSTALL_DATADIR}/eddy)
  install(TARGETS eddy-headers EXPORT eddy)
  install(FILES LICENSE DESTINATION ${EDDY_DOCUMENTS})
  if(TARGET eddy-js)
    install(FILES types/eddy.d.ts DESTINATION ${CMAKE_INSTALL_DATADIR}/eddy)
  endif()
  if(TARGET eddy-cli)
    install(TARGETS eddy-cli)
    install(TARGETS eddy-cli-jobs DESTINATION ${CMAKE_INSTALL_LIBDIR})
    eddy_install_documents()
    if(EDDY_HAVE_NODE)
      eddy_install_man_pages()
    else()
      eddy_summarise("built without man pages and completions: there is no Node 20.11 or later to make them")
    endif()
  endif()

  set(package ${CMAKE_INSTALL_LIBDIR}/cmake/eddy)
  install(EXPORT eddy NAMESPACE eddy:: FILE eddyConfig.cmake DESTINATION ${package})
  write_basic_package_version_file(eddyConfigVersion.cmake COMPATIBILITY SameMajorVersion)
  install(FILES ${PROJECT_BINARY_DIR}/eddyConfigVersion.cmake DESTINATION ${package})
endfunction()
