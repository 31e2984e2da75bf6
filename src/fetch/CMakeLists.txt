# 1.47 is the first that tells whether a session takes more requests.
pkg_check_modules(NGHTTP2 REQUIRED IMPORTED_TARGET libnghttp2>=1.47)
pkg_check_modules(CODINGS REQUIRED IMPORTED_TARGET zlib libbrotlidec)
pkg_check_modules(URLS REQUIRED IMPORTED_TARGET liburiparser libidn2)
find_package(OpenSSL 3 REQUIRED)

eddy_library(eddy-fetch DIRECTORIES . USES eddy-web eddy
             LINKS PkgConfig::NGHTTP2 PkgConfig::CODINGS PkgConfig::URLS OpenSSL::Crypto)
