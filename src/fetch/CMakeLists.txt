# 7.87 is the first that can abandon a name lookup without waiting for it.
pkg_check_modules(CURL REQUIRED IMPORTED_TARGET libcurl>=7.87)
pkg_check_modules(CODINGS REQUIRED IMPORTED_TARGET zlib libbrotlidec)
pkg_check_modules(URLS REQUIRED IMPORTED_TARGET liburiparser libidn2)
find_package(OpenSSL 3 REQUIRED)

eddy_library(eddy-fetch DIRECTORIES . USES eddy-web eddy
             LINKS PkgConfig::CURL PkgConfig::CODINGS PkgConfig::URLS OpenSSL::Crypto)
