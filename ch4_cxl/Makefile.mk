## The graft writes sources.mk, which lists the files of the core and of the netmod.
include $(top_srcdir)/src/mpid/ch4/netmod/cxl/sources.mk

if BUILD_CH4_NETMOD_CXL

## A library of its own, so that CXLMPI_CFLAGS (the build's warnings) reach none of MPICH's files.
noinst_LTLIBRARIES += src/mpid/ch4/netmod/cxl/libcxl.la
pmpi_convenience_libs += src/mpid/ch4/netmod/cxl/libcxl.la
src_mpid_ch4_netmod_cxl_libcxl_la_SOURCES = $(cxl_sources)
src_mpid_ch4_netmod_cxl_libcxl_la_CPPFLAGS = \
    -I$(top_srcdir)/src/mpid/ch4/netmod/cxl -D_GNU_SOURCE $(AM_CPPFLAGS)
src_mpid_ch4_netmod_cxl_libcxl_la_CFLAGS = $(AM_CFLAGS) $(CXLMPI_CFLAGS)
src_mpid_ch4_netmod_cxl_libcxl_la_LIBADD = @cxl_libs@

endif
