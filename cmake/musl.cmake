# A toolchain file: builds libeddy and its tests with musl. `scripts/setup musl` installs what it
# names. For the library alone, `CC=musl-gcc make core` is enough.
set(CMAKE_C_COMPILER musl-gcc)
set(EDDY_CORE_ONLY ON CACHE BOOL "")

# The system's folders stay in the search, so that its liburing is found and refused, as for a user.
get_filename_component(packages ${CMAKE_CURRENT_LIST_DIR}/../.deps/musl ABSOLUTE)
set(ENV{PKG_CONFIG_PATH} ${packages}/lib/pkgconfig)
