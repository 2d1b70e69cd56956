# scripts/remove-flushes adds this to the project, through CMAKE_PROJECT_INCLUDE.
add_compile_options("SHELL:-include ${CMAKE_CURRENT_LIST_DIR}/sites.h"
    -fmacro-prefix-map=${CMAKE_SOURCE_DIR}/=)
include_directories(${CMAKE_SOURCE_DIR})
set_source_files_properties(coherence/view.c PROPERTIES COMPILE_DEFINITIONS DEFINES_THE_CALLS)

add_library(removal_hooks STATIC ${CMAKE_CURRENT_LIST_DIR}/hooks.c)
link_libraries(removal_hooks)
foreach(function coh_strict_counts pthread_create _cmocka_run_group_tests clock_gettime usleep
        nanosleep)
    add_link_options(LINKER:--wrap=${function})
endforeach()
