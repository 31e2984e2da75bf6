cmake_minimum_required(VERSION 3.21)
project(server C)

include(FetchContent)
FetchContent_Declare(eddy GIT_REPOSITORY ${EDDY_URL} GIT_TAG ${EDDY_TAG})
FetchContent_MakeAvailable(eddy)
add_executable(server server.c)
target_link_libraries(server eddy::eddy)
