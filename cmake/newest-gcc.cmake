# A toolchain file: builds libeddy with conda-forge's newest GCC and liburing, against the headers and
# libraries of glibc 2.34, the oldest that it supports. `scripts/setup gcc` installs what it names.
get_filename_component(packages ${CMAKE_CURRENT_LIST_DIR}/../.deps/gcc ABSOLUTE)
set(CMAKE_C_COMPILER ${packages}/bin/x86_64-conda-linux-gnu-gcc)
set(EDDY_CORE_ONLY ON CACHE BOOL "")
set(ENV{PKG_CONFIG_LIBDIR} ${packages}/lib/pkgconfig)
# The linker and the loader must find this liburing, and not the system's.
set(search -Wl,-rpath,${packages}/lib,-rpath-link,${packages}/lib)
set(CMAKE_EXE_LINKER_FLAGS_INIT ${search})
set(CMAKE_SHARED_LINKER_FLAGS_INIT ${search})
