/* Ranks through MPI, whose default handler ends the job on any error. */
#include <mpi.h>
#include <sagitta/plugin.h>
#include <sagitta/ranks.h>
#include <stdlib.h>
#include <string.h>

static sg_status_t join(uint32_t *rank, uint32_t *n_ranks, uint32_t *local_rank,
                        sg_error_t *error)
{
    int level, numbers[3];
    MPI_Comm machine;
    if (MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &level) !=
        MPI_SUCCESS) {
        return SG_FAIL(error, SG_ERROR_IO, "cannot start MPI");
    }
    MPI_Comm_rank(MPI_COMM_WORLD, &numbers[0]);
    MPI_Comm_size(MPI_COMM_WORLD, &numbers[1]);
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL,
                        &machine);
    MPI_Comm_rank(machine, &numbers[2]);
    MPI_Comm_free(&machine);
    *rank = (uint32_t)numbers[0];
    *n_ranks = (uint32_t)numbers[1];
    *local_rank = (uint32_t)numbers[2];
    return SG_OK;
}

static sg_status_t gather(const char *text, char **texts, sg_error_t *error)
{
    int rank, n_ranks, used = (int)strlen(text) + 1, total = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &n_ranks);
    MPI_Reduce(&used, &total, 1, MPI_INT, MPI_SUM, 0, MPI_COMM_WORLD);
    *texts = NULL;
    if (rank != 0) {
        MPI_Send(text, used, MPI_CHAR, 0, 0, MPI_COMM_WORLD);
        return SG_OK;
    }
    char *all = malloc((size_t)total);
    if (!all) {
        MPI_Abort(MPI_COMM_WORLD, 1);
        return SG_NO_MEMORY(error);
    }
    memcpy(all, text, (size_t)used);
    for (int from = 1; from < n_ranks; from++) {
        MPI_Recv(all + used, total - used, MPI_CHAR, from, 0, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
        used += (int)strlen(all + used) + 1;
    }
    *texts = all;
    return SG_OK;
}

static void leave(void)
{
    MPI_Finalize();
}

static const void *extension(const char *name)
{
    static const sg_ranks_t ranks = {sizeof ranks, join, gather, leave};
    return strcmp(name, SG_RANKS) == 0 ? &ranks : NULL;
}

SG_MODULE(.kind = SG_KIND_SERVICE, .name = "ranks_mpi",
          .help = "Shares a run among the processes that mpirun starts.",
          SG_VTABLE(.extension = extension));
