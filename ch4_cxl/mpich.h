/* MPICH's internals, as system headers: our warnings are for our code. */
#ifndef CXL_MPICH_H
#define CXL_MPICH_H

#pragma GCC system_header

#include <mpidimpl.h>

#include <json.h>
#include <mpidu_init_shm.h>

#endif
