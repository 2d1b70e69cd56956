/* MPICH's ucx or ofi netmod, as the carrier of what no pool can carry.
 *
 * It starts only when the job needs it, after the pools are known. It owns the per-netmod unions of
 * addresses, requests and communicators, so their hooks go to it. */
#include "ch4_cxl/cxl.h"

static bool use_netmod(const char *netmod, const char *name)
{
    for (int i = 0; i < MPIDI_num_netmods; i++) {
        if (strcmp(MPIDI_NM_strings[i], netmod) == 0) {
            cxl.network = (cxl_network){ .name = name,
                                         .table = MPIDI_NM_funcs[i],
                                         .native = MPIDI_NM_native_funcs[i] };
            return true;
        }
    }
    return false;
}

/* The build has at least one of the two, so there is always a table, even on failure. */
bool cxl_choose_network(cause *why)
{
    cxl_fallback wanted = cxl.settings.job.fallback;
    bool has_ucx = use_netmod("ucx", "ucx");
    bool uses_ofi = (wanted == CXL_FALLBACK_TCP || !has_ucx) && use_netmod("ofi", "tcp");
    if (wanted == CXL_FALLBACK_UCX && !has_ucx)
        return FAIL(why, "%s: this MPICH was built without UCX; use tcp", DAX_SETTING("FALLBACK"));
    if (wanted == CXL_FALLBACK_TCP && !uses_ofi)
        return FAIL(why, "%s: this MPICH was built without libfabric; use ucx",
                    DAX_SETTING("FALLBACK"));
    return true;
}

static bool is_ofi(void)
{
    return strcmp(cxl.network.name, "tcp") == 0;
}

bool cxl_network_can_spawn(void)
{
    return is_ofi();
}

int cxl_start_network(bool natively)
{
    int tag_bits = MPIR_TAG_BITS_DEFAULT;
    if (is_ofi())
        setenv("FI_PROVIDER", "tcp;ofi_rxm", false);
    if (*cxl.settings.interface)
        setenv(is_ofi() ? "FI_TCP_IFACE" : "UCX_NET_DEVICES", cxl.settings.interface, true);
    int error = cxl.network.table->init_local(&tag_bits);
    if (error)
        return error;
    if (natively && tag_bits < MPIR_Process.tag_bits) {
        MPIR_Process.tag_bits = tag_bits;
        MPIR_Process.attrs.tag_ub = MPIR_TAG_USABLE_BITS;
    }
    cxl.network.started = true;
    return cxl.network.table->init_world();
}

#define ONCE_STARTED(call) (cxl.network.started ? cxl.network.table->call : MPI_SUCCESS)

static int post_init(void)
{
    return ONCE_STARTED(post_init());
}

static int before_commit(MPIR_Comm *comm)
{
    MPIDI_COMM(comm, cxl) = NULL;
    return ONCE_STARTED(mpi_comm_commit_pre_hook(comm));
}

static int after_commit(MPIR_Comm *comm)
{
    return ONCE_STARTED(mpi_comm_commit_post_hook(comm));
}

static int before_free(MPIR_Comm *comm)
{
    cxl_comm_freed(comm);
    return ONCE_STARTED(mpi_comm_free_hook(comm));
}

static int set_hints(MPIR_Comm *comm, MPIR_Info *info)
{
    return ONCE_STARTED(comm_set_hints(comm, info));
}

/* Other jobs are reached through the network alone. */
static int reach_other_jobs(void)
{
    if (cxl.network.started && cxl_network_can_spawn()) {
        cxl.network.in_use = true;
        return MPI_SUCCESS;
    }
    return MPIR_Err_create_code(MPI_SUCCESS, MPIR_ERR_RECOVERABLE, __func__, __LINE__,
                                MPI_ERR_OTHER, "**fail", "**fail %s",
                                "spawn, connect and accept need " DAX_SETTING("FALLBACK") "=tcp");
}

static int get_local_upids(MPIR_Comm *comm, int **sizes, char **upids)
{
    int error = reach_other_jobs();
    return error ? error : cxl.network.table->get_local_upids(comm, sizes, upids);
}

static int upids_to_gpids(int count, int *sizes, char *upids, uint64_t *gpids)
{
    int error = reach_other_jobs();
    return error ? error : cxl.network.table->upids_to_gpids(count, sizes, upids, gpids);
}

static int dynamic_send(uint64_t gpid, int tag, const void *data, int size, int timeout)
{
    int error = reach_other_jobs();
    return error ? error : cxl.network.table->dynamic_send(gpid, tag, data, size, timeout);
}

static int dynamic_recv(int tag, void *data, int size, int timeout)
{
    int error = reach_other_jobs();
    return error ? error : cxl.network.table->dynamic_recv(tag, data, size, timeout);
}

void cxl_enter_network(cxl_table *table)
{
    table->post_init = post_init;
    table->mpi_comm_commit_pre_hook = before_commit;
    table->mpi_comm_commit_post_hook = after_commit;
    table->mpi_comm_free_hook = before_free;
    table->comm_set_hints = set_hints;
    table->get_local_upids = get_local_upids;
    table->upids_to_gpids = upids_to_gpids;
    table->dynamic_send = dynamic_send;
    table->dynamic_recv = dynamic_recv;
}
