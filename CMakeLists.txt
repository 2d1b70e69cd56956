cmake_minimum_required(VERSION 3.22)
project(cxlmpi VERSION 0.1.0 LANGUAGES C)

set(CXLMPI_MPICH_TARBALL "" CACHE FILEPATH "MPICH's source; without it, only the core is built")
set(CXLMPI_MPICH_OPTIONS "" CACHE STRING "More options for MPICH's configure")
set(CXLMPI_PMIX "" CACHE PATH "The prefix of PMIx, for MPICH to use in place of its own PMI")
set(CXLMPI_SANITIZE "" CACHE STRING "Sanitizers for the core and its tests, as for -fsanitize")
set(CXLMPI_WARNINGS -Wall -Wextra -Werror)

set(CMAKE_C_STANDARD 11)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
if(NOT CMAKE_BUILD_TYPE)
    add_compile_options(-O2 -g)
endif()
add_compile_definitions(_GNU_SOURCE)
add_compile_options(${CXLMPI_WARNINGS})
if(CXLMPI_SANITIZE)
    add_compile_options(-fsanitize=${CXLMPI_SANITIZE} -fno-sanitize-recover=all)
    add_link_options(-fsanitize=${CXLMPI_SANITIZE})
endif()

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(CORE REQUIRED IMPORTED_TARGET atomic_ops libdaxctl libndctl uuid zlib)

file(GLOB_RECURSE core_sources CONFIGURE_DEPENDS coherence/*.c dax_alloc/*.c queue/*.c rma/*.c coll/*.c)
add_library(core STATIC ${core_sources})
target_include_directories(core PUBLIC ${CMAKE_SOURCE_DIR})
target_link_libraries(core PUBLIC PkgConfig::CORE Threads::Threads)

add_subdirectory(cli)

enable_testing()
add_subdirectory(tests/core)
add_subdirectory(tests/fuzz)

if(CXLMPI_MPICH_TARBALL)
    include(cmake/mpich.cmake)
endif()
