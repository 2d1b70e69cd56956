# MPICH with the netmod: the targets mpich-configure and mpich, and its part of the install.
# They are not in `all`, so that the core builds in seconds.

set(mpich_source ${CMAKE_BINARY_DIR}/mpich-source)
set(mpich_build ${CMAKE_BINARY_DIR}/mpich)

# dataloop: the other datatype engine, yaksa, would triple the time of the build.
set(mpich_options
    --prefix=${CMAKE_INSTALL_PREFIX} --with-device=ch4:cxl --with-hwloc=/usr
    --with-datatype-engine=dataloop --disable-static --enable-fortran=all --without-cuda
    FFLAGS=-fallow-argument-mismatch FCFLAGS=-fallow-argument-mismatch ${CXLMPI_MPICH_OPTIONS})
if(CXLMPI_PMIX)
    list(APPEND mpich_options --with-pmix=${CXLMPI_PMIX})
endif()
list(JOIN mpich_options " " options_text)
file(CONFIGURE OUTPUT ${CMAKE_BINARY_DIR}/mpich-options CONTENT "${options_text}\n")
file(CONFIGURE OUTPUT ${CMAKE_BINARY_DIR}/mpich-tarball CONTENT "${CXLMPI_MPICH_TARBALL}\n")

add_custom_command(OUTPUT ${mpich_source}/.unpacked
    DEPENDS ${CMAKE_BINARY_DIR}/mpich-tarball
    COMMAND rm -rf ${mpich_source} ${mpich_build}
    COMMAND mkdir -p ${mpich_source}
    COMMAND tar -xf ${CXLMPI_MPICH_TARBALL} -C ${mpich_source} --strip-components=1 --no-same-owner
    COMMAND touch ${mpich_source}/.unpacked
    VERBATIM)
add_custom_target(mpich-graft
    DEPENDS ${mpich_source}/.unpacked
    COMMAND ${CMAKE_SOURCE_DIR}/scripts/graft ${mpich_source}
    VERBATIM)

# libtool writes the prefix into the libraries when it links them, and make does not know that.
add_custom_command(OUTPUT ${mpich_build}/.configured
    DEPENDS ${CMAKE_BINARY_DIR}/mpich-options ${mpich_source}/.unpacked
    COMMAND mkdir -p ${mpich_build}
    COMMAND ${CMAKE_COMMAND} -E chdir ${mpich_build} ${mpich_source}/configure ${mpich_options}
    COMMAND rm -rf ${mpich_build}/lib
    COMMAND touch ${mpich_build}/.configured
    VERBATIM)
add_custom_target(mpich-configure DEPENDS ${mpich_build}/.configured)
add_dependencies(mpich-configure mpich-graft)

cmake_host_system_information(RESULT cores QUERY NUMBER_OF_LOGICAL_CORES)
list(JOIN CXLMPI_WARNINGS " " warnings_text)
set(mpich_make ${CMAKE_COMMAND} -E env --unset=MAKEFLAGS make -C ${mpich_build} -j${cores})
add_custom_target(mpich COMMAND ${mpich_make} "CXLMPI_CFLAGS=${warnings_text}" VERBATIM)
add_dependencies(mpich mpich-configure)

install(CODE "execute_process(COMMAND make -C \"${mpich_build}\" install COMMAND_ERROR_IS_FATAL ANY)")
# MPICH's licence asks that its notice travel with the library.
install(FILES ${mpich_source}/COPYRIGHT DESTINATION share/doc/mpich)
