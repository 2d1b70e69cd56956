pkg_check_modules(CLI REQUIRED IMPORTED_TARGET json-c blkid)

file(GLOB cli_sources CONFIGURE_DEPENDS *.c)
add_executable(cxlmpi ${cli_sources})
target_compile_definitions(cxlmpi PRIVATE CXLMPI_VERSION="${PROJECT_VERSION}")
target_link_libraries(cxlmpi PRIVATE core PkgConfig::CLI)

install(TARGETS cxlmpi DESTINATION bin)
install(DIRECTORY ${CMAKE_SOURCE_DIR}/man/ DESTINATION share/man/man1 FILES_MATCHING PATTERN *.1)
