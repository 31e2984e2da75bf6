find_package(OpenSSL 3 REQUIRED)

# Newer systems have llhttp as a library. Debian 12 has only the sources of version 8, which lets a
# bare CR end the headers unless it is built in strict mode.
pkg_check_modules(LLHTTP QUIET IMPORTED_TARGET libllhttp>=9)
if(LLHTTP_FOUND)
  set(llhttp PkgConfig::LLHTTP)
else()
  find_path(LLHTTP_SOURCES llhttp.c PATHS /usr/share/llhttp REQUIRED)
  find_path(LLHTTP_HEADERS llhttp.h PATHS /usr/share/include/llhttp REQUIRED)
  set(llhttp eddy-llhttp)
  add_library(${llhttp} STATIC ${LLHTTP_SOURCES}/llhttp.c ${LLHTTP_SOURCES}/api.c
              ${LLHTTP_SOURCES}/http.c)
  target_include_directories(${llhttp} SYSTEM PUBLIC ${LLHTTP_HEADERS})
  target_compile_definitions(${llhttp} PUBLIC LLHTTP_STRICT_MODE=1)
  # It adds zero to a null pointer, among other things that are not ours to fix.
  target_compile_options(${llhttp} PRIVATE -w -fno-sanitize=undefined)
  install(FILES /usr/share/doc/node-llhttp/copyright DESTINATION ${EDDY_LICENCES} RENAME llhttp
          OPTIONAL)
endif()

pkg_check_modules(NGHTTP2 REQUIRED IMPORTED_TARGET libnghttp2>=1.49)

eddy_library(eddy-web DIRECTORIES . USES eddy
             LINKS OpenSSL::SSL OpenSSL::Crypto PkgConfig::NGHTTP2 ${llhttp})
# Only lets a pragma ask for a loop to be vectorised: OpenMP itself is not used. Clang warns if it
# cannot, as under a sanitizer.
target_compile_options(eddy-web-objects PRIVATE -fopenmp-simd $<$<C_COMPILER_ID:Clang>:-Wno-pass-failed>)
