/* Relayed windows: CH4's generic code, over active messages. */
#include "ch4_cxl/cxl.h"

static int win_start(MPIR_Group *group, int assert, MPIR_Win *win)
{
    return MPIDIG_mpi_win_start(group, assert, win);
}

static int win_complete(MPIR_Win *win)
{
    return MPIDIG_mpi_win_complete(win);
}

static int win_post(MPIR_Group *group, int assert, MPIR_Win *win)
{
    return MPIDIG_mpi_win_post(group, assert, win);
}

static int win_wait(MPIR_Win *win)
{
    return MPIDIG_mpi_win_wait(win);
}

static int win_test(MPIR_Win *win, int *flag)
{
    return MPIDIG_mpi_win_test(win, flag);
}

static int win_lock(int lock_type, int rank, int assert, MPIR_Win *win, MPIDI_av_entry_t *addr)
{
    (void) addr;
    return MPIDIG_mpi_win_lock(lock_type, rank, assert, win);
}

static int win_unlock(int rank, MPIR_Win *win, MPIDI_av_entry_t *addr)
{
    (void) addr;
    return MPIDIG_mpi_win_unlock(rank, win);
}

static int win_fence(int assert, MPIR_Win *win)
{
    return MPIDIG_mpi_win_fence(assert, win);
}

static int win_shared_query(MPIR_Win *win, int rank, MPI_Aint *size_p, int *disp_unit_p,
                            void *baseptr)
{
    return MPIDIG_mpi_win_shared_query(win, rank, size_p, disp_unit_p, baseptr);
}

static int win_flush(int rank, MPIR_Win *win, MPIDI_av_entry_t *addr)
{
    (void) addr;
    return MPIDIG_mpi_win_flush(rank, win);
}

static int win_flush_local(int rank, MPIR_Win *win, MPIDI_av_entry_t *addr)
{
    (void) addr;
    return MPIDIG_mpi_win_flush_local(rank, win);
}

static int win_flush_all(MPIR_Win *win)
{
    return MPIDIG_mpi_win_flush_all(win);
}

static int win_flush_local_all(MPIR_Win *win)
{
    return MPIDIG_mpi_win_flush_local_all(win);
}

static int win_lock_all(int assert, MPIR_Win *win)
{
    return MPIDIG_mpi_win_lock_all(assert, win);
}

static int win_unlock_all(MPIR_Win *win)
{
    return MPIDIG_mpi_win_unlock_all(win);
}

static int win_sync(MPIR_Win *win)
{
    return MPIDIG_mpi_win_sync(win);
}

static int put(const void *origin_addr, int origin_count, MPI_Datatype origin_datatype,
               int target_rank, MPI_Aint target_disp, int target_count,
               MPI_Datatype target_datatype, MPIR_Win *win, MPIDI_av_entry_t *addr,
               MPIDI_winattr_t winattr)
{
    (void) addr;
    (void) winattr;
    return MPIDIG_mpi_put(origin_addr, origin_count, origin_datatype, target_rank, target_disp,
                          target_count, target_datatype, win);
}

static int get(void *origin_addr, int origin_count, MPI_Datatype origin_datatype, int target_rank,
               MPI_Aint target_disp, int target_count, MPI_Datatype target_datatype, MPIR_Win *win,
               MPIDI_av_entry_t *addr, MPIDI_winattr_t winattr)
{
    (void) addr;
    (void) winattr;
    return MPIDIG_mpi_get(origin_addr, origin_count, origin_datatype, target_rank, target_disp,
                          target_count, target_datatype, win);
}

static int rput(const void *origin_addr, int origin_count, MPI_Datatype origin_datatype,
                int target_rank, MPI_Aint target_disp, int target_count,
                MPI_Datatype target_datatype, MPIR_Win *win, MPIDI_av_entry_t *addr,
                MPIDI_winattr_t winattr, MPIR_Request **req_p)
{
    (void) addr;
    (void) winattr;
    return MPIDIG_mpi_rput(origin_addr, origin_count, origin_datatype, target_rank, target_disp,
                           target_count, target_datatype, win, req_p);
}

static int rget(void *origin_addr, int origin_count, MPI_Datatype origin_datatype, int target_rank,
                MPI_Aint target_disp, int target_count, MPI_Datatype target_datatype, MPIR_Win *win,
                MPIDI_av_entry_t *addr, MPIDI_winattr_t winattr, MPIR_Request **req_p)
{
    (void) addr;
    (void) winattr;
    return MPIDIG_mpi_rget(origin_addr, origin_count, origin_datatype, target_rank, target_disp,
                           target_count, target_datatype, win, req_p);
}

static int accumulate(const void *origin_addr, int origin_count, MPI_Datatype origin_datatype,
                      int target_rank, MPI_Aint target_disp, int target_count,
                      MPI_Datatype target_datatype, MPI_Op op, MPIR_Win *win,
                      MPIDI_av_entry_t *addr, MPIDI_winattr_t winattr)
{
    (void) addr;
    (void) winattr;
    return MPIDIG_mpi_accumulate(origin_addr, origin_count, origin_datatype, target_rank,
                                 target_disp, target_count, target_datatype, op, win);
}

static int raccumulate(const void *origin_addr, int origin_count, MPI_Datatype origin_datatype,
                       int target_rank, MPI_Aint target_disp, int target_count,
                       MPI_Datatype target_datatype, MPI_Op op, MPIR_Win *win,
                       MPIDI_av_entry_t *addr, MPIDI_winattr_t winattr, MPIR_Request **req_p)
{
    (void) addr;
    (void) winattr;
    return MPIDIG_mpi_raccumulate(origin_addr, origin_count, origin_datatype, target_rank,
                                  target_disp, target_count, target_datatype, op, win, req_p);
}

static int get_accumulate(const void *origin_addr, int origin_count, MPI_Datatype origin_datatype,
                          void *result_addr, int result_count, MPI_Datatype result_datatype,
                          int target_rank, MPI_Aint target_disp, int target_count,
                          MPI_Datatype target_datatype, MPI_Op op, MPIR_Win *win,
                          MPIDI_av_entry_t *addr, MPIDI_winattr_t winattr)
{
    (void) addr;
    (void) winattr;
    return MPIDIG_mpi_get_accumulate(origin_addr, origin_count, origin_datatype, result_addr,
                                     result_count, result_datatype, target_rank, target_disp,
                                     target_count, target_datatype, op, win);
}

static int rget_accumulate(const void *origin_addr, int origin_count, MPI_Datatype origin_datatype,
                           void *result_addr, int result_count, MPI_Datatype result_datatype,
                           int target_rank, MPI_Aint target_disp, int target_count,
                           MPI_Datatype target_datatype, MPI_Op op, MPIR_Win *win,
                           MPIDI_av_entry_t *addr, MPIDI_winattr_t winattr, MPIR_Request **req_p)
{
    (void) addr;
    (void) winattr;
    return MPIDIG_mpi_rget_accumulate(origin_addr, origin_count, origin_datatype, result_addr,
                                      result_count, result_datatype, target_rank, target_disp,
                                      target_count, target_datatype, op, win, req_p);
}

static int fetch_and_op(const void *origin_addr, void *result_addr, MPI_Datatype datatype,
                        int target_rank, MPI_Aint target_disp, MPI_Op op, MPIR_Win *win,
                        MPIDI_av_entry_t *addr, MPIDI_winattr_t winattr)
{
    (void) addr;
    (void) winattr;
    return MPIDIG_mpi_fetch_and_op(origin_addr, result_addr, datatype, target_rank, target_disp, op,
                                   win);
}

static int compare_and_swap(const void *origin_addr, const void *compare_addr, void *result_addr,
                            MPI_Datatype datatype, int target_rank, MPI_Aint target_disp,
                            MPIR_Win *win, MPIDI_av_entry_t *addr, MPIDI_winattr_t winattr)
{
    (void) addr;
    (void) winattr;
    return MPIDIG_mpi_compare_and_swap(origin_addr, compare_addr, result_addr, datatype,
                                       target_rank, target_disp, win);
}

static int ignore_window(MPIR_Win *win)
{
    (void) win;
    return MPI_SUCCESS;
}

static int ignore_target(int rank, MPIR_Win *win)
{
    (void) rank;
    return ignore_window(win);
}

static int ignore_attach(MPIR_Win *win, void *base, MPI_Aint size)
{
    (void) base;
    (void) size;
    return ignore_window(win);
}

static int ignore_detach(MPIR_Win *win, const void *base)
{
    (void) base;
    return ignore_window(win);
}

void cxl_enter_windows(cxl_table *table, cxl_native_table *native)
{
    table->mpi_win_create_hook = ignore_window;
    table->mpi_win_allocate_hook = ignore_window;
    table->mpi_win_allocate_shared_hook = ignore_window;
    table->mpi_win_create_dynamic_hook = ignore_window;
    table->mpi_win_free_hook = ignore_window;
    table->rma_win_cmpl_hook = ignore_window;
    table->rma_win_local_cmpl_hook = ignore_window;
    table->rma_target_cmpl_hook = ignore_target;
    table->rma_target_local_cmpl_hook = ignore_target;
    table->mpi_win_attach_hook = ignore_attach;
    table->mpi_win_detach_hook = ignore_detach;
    native->mpi_win_start = win_start;
    native->mpi_win_complete = win_complete;
    native->mpi_win_post = win_post;
    native->mpi_win_wait = win_wait;
    native->mpi_win_test = win_test;
    native->mpi_win_lock = win_lock;
    native->mpi_win_unlock = win_unlock;
    native->mpi_win_fence = win_fence;
    native->mpi_win_shared_query = win_shared_query;
    native->mpi_win_flush = win_flush;
    native->mpi_win_flush_local = win_flush_local;
    native->mpi_win_flush_all = win_flush_all;
    native->mpi_win_flush_local_all = win_flush_local_all;
    native->mpi_win_lock_all = win_lock_all;
    native->mpi_win_unlock_all = win_unlock_all;
    native->mpi_win_sync = win_sync;
    native->mpi_put = put;
    native->mpi_get = get;
    native->mpi_rput = rput;
    native->mpi_rget = rget;
    native->mpi_accumulate = accumulate;
    native->mpi_raccumulate = raccumulate;
    native->mpi_get_accumulate = get_accumulate;
    native->mpi_rget_accumulate = rget_accumulate;
    native->mpi_fetch_and_op = fetch_and_op;
    native->mpi_compare_and_swap = compare_and_swap;
}
