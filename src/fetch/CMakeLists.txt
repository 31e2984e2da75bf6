# 7.87 is the first that can abandon a name lookup without waiting for it.
pkg_check_modules(CURL REQUIRED IMPORTED_TARGET libcurl>=7.87)

eddy_library(eddy-fetch DIRECTORIES . USES eddy-web eddy LINKS PkgConfig::CURL)
