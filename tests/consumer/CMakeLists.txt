# A user's project, which knows nothing of cxlmpi.
cmake_minimum_required(VERSION 3.22)
project(consumer LANGUAGES C)
find_package(MPI REQUIRED)
add_executable(sum sum.c)
target_link_libraries(sum PRIVATE MPI::MPI_C)
