/* Under a launcher each process takes a shard, and one of them reports for all.
 *
 * Open MPI's ranks meet through MPI. Another launcher does not start our MPI
 * library, so its ranks leave their shares in the output folder, and the last
 * one to finish collects them. */
#include "cli/cli.h"

#include <errno.h>
#include <limits.h>
#include <sagitta/text/buffer.h>
#include <unistd.h>

/* SG_NONE unless it is set to a number. */
static uint32_t variable(const char *name)
{
    char *end;
    const char *text = getenv(name);
    const long long value = text ? strtoll(text, &end, 10) : -1;
    return value >= 0 && value <= INT32_MAX && end != text && !*end
               ? (uint32_t)value
               : SG_NONE;
}

/* Slurm tells a batch script and an interactive shell of the tasks too, but
 * those are one process and no numbered step. */
static const char *slurm_count(void)
{
    const bool is_alone =
        getenv("SLURM_PTY_PORT") ||
        (getenv("SLURM_STEP_ID")
             ? variable("SLURM_STEP_ID") == SG_NONE
             : getenv("SLURM_JOB_ID") && !getenv("SLURM_STEPID") &&
                   !getenv("SLURM_STEP_NUM_TASKS"));
    return is_alone                         ? ""
           : getenv("SLURM_STEP_NUM_TASKS") ? "SLURM_STEP_NUM_TASKS"
                                            : "SLURM_NTASKS";
}

static sg_status_t read_launcher(ranks_t *ranks, uint32_t *local_rank,
                                 sg_error_t *error)
{
    const bool is_pmi = getenv("PMI_SIZE") != NULL;
    const char *count = is_pmi ? "PMI_SIZE" : slurm_count();
    const char *rank = is_pmi ? "PMI_RANK" : "SLURM_PROCID";
    if (variable(count) == SG_NONE || variable(count) < 2 || !getenv(rank)) {
        return SG_OK;
    }
    if (variable(rank) >= variable(count)) {
        return SG_FAIL(error, SG_ERROR_USAGE,
                       "%s: found '%s', expected a rank below %s, which is %u",
                       rank, getenv(rank), count, variable(count));
    }
    ranks->rank = variable(rank);
    ranks->n_ranks = variable(count);
    *local_rank = getenv("MPI_LOCALRANKID") ? variable("MPI_LOCALRANKID")
                                            : variable("SLURM_LOCALID");
    *local_rank = *local_rank == SG_NONE ? ranks->rank : *local_rank;
    return SG_OK;
}

static sg_status_t join_mpi(ranks_t *ranks, uint32_t *local_rank,
                            sg_error_t *error)
{
    const void *found;
    SG_TRY(sg_find_service("ranks_mpi.so", SG_RANKS, &found, error));
    const sg_ranks_t *service = found;
    SG_TRY(service->join(&ranks->rank, &ranks->n_ranks, local_rank, error));
    ranks->service = service;
    return SG_OK;
}

static const char *share_path(const ranks_t *ranks, uint32_t shard,
                              uint32_t rank, char path[PATH_MAX])
{
    (void)snprintf(path, PATH_MAX, "%s/.sagitta-share-%u-of-%u", ranks->folder,
                   shard + ranks->n_shards * rank,
                   ranks->n_shards * ranks->n_ranks);
    return path;
}

sg_status_t ranks_join(ranks_t *ranks, sg_options_t *options, sg_error_t *error)
{
    *ranks = (ranks_t){.n_ranks = 1,
                       .shard = options->shard,
                       .n_shards = options->n_shards ? options->n_shards : 1,
                       .folder = options->output};
    const uint32_t mpi_count = variable("OMPI_COMM_WORLD_SIZE");
    if (variable("SAGITTA_ALONE") == 1 || mpi_count == 1) {
        return SG_OK;
    }
    SG_TRY(mpi_count != SG_NONE
               ? join_mpi(ranks, &options->local_rank, error)
               : read_launcher(ranks, &options->local_rank, error));
    if (ranks->n_ranks > INT32_MAX / ranks->n_shards) {
        return SG_FAIL(error, SG_ERROR_USAGE,
                       "found %u ranks in each of %u shards, expected fewer "
                       "than 2^31 in all",
                       ranks->n_ranks, ranks->n_shards);
    }
    options->shard += ranks->n_shards * ranks->rank;
    options->n_shards = ranks->n_shards * ranks->n_ranks;
    char path[PATH_MAX];
    if (ranks->folder && ranks->n_ranks > 1) {
        (void)unlink(share_path(ranks, ranks->shard, ranks->rank, path));
    }
    return SG_OK;
}

/* With --shard $SLURM_PROCID/N, each would do a part of its shard alone. */
static sg_status_t check_one_shard(const ranks_t *ranks, sg_error_t *error)
{
    const bool may_be_own = ranks->shard == ranks->rank &&
                            ranks->n_shards == ranks->n_ranks &&
                            !getenv("SLURM_ARRAY_TASK_ID");
    for (uint32_t i = 0; may_be_own && i < ranks->n_ranks; i++) {
        char path[PATH_MAX];
        if (i != ranks->rank &&
            access(share_path(ranks, i, i, path), F_OK) == 0) {
            return SG_FAIL(error, SG_ERROR_USAGE,
                           "each rank was given a --shard of its own, and did "
                           "only its part of that; leave --shard out, and "
                           "finish the run with --resume");
        }
    }
    return SG_OK;
}

/* Appends the file's text with a terminator, and removes the file. */
static sg_status_t take_share(const char *path, sg_buffer_t *shares,
                              sg_error_t *error)
{
    FILE *file = fopen(path, "re");
    char *text = NULL;
    size_t room = 0;
    const ssize_t length = file ? getdelim(&text, &room, '\0', file) : -1;
    const sg_status_t status =
        length > 0 ? sg_buffer_add(shares, text, (size_t)length, error)
                   : SG_FAIL(error, SG_ERROR_IO, "cannot read %s: %s", path,
                             strerror(errno));
    free(text);
    if (file) {
        (void)fclose(file);
    }
    (void)unlink(path);
    if (status == SG_OK) {
        shares->data[shares->bytes - 1] = '\0';
    }
    return status;
}

/* Of the ranks that find all shares there, one can take the first away. */
static sg_status_t gather_in_folder(const ranks_t *ranks, const char *own,
                                    char **all, sg_error_t *error)
{
    char path[PATH_MAX], taken[PATH_MAX + 32];
    SG_TRY(save_text(share_path(ranks, ranks->shard, ranks->rank, path), own,
                     error));
    SG_TRY(check_one_shard(ranks, error));
    bool is_last = true;
    for (uint32_t i = ranks->n_ranks; is_last && i-- > 0;) {
        is_last = access(share_path(ranks, ranks->shard, i, path), F_OK) == 0;
    }
    (void)snprintf(taken, sizeof taken, "%s.taken-by-%u", path, ranks->rank);
    if (!is_last || rename(path, taken) != 0) {
        printf("rank %u of %u has ended; the last one reports for all\n",
               ranks->rank, ranks->n_ranks);
        return SG_OK;
    }
    sg_buffer_t shares = {0};
    sg_status_t status = SG_OK;
    for (uint32_t i = 0; status == SG_OK && i < ranks->n_ranks; i++) {
        status =
            take_share(i ? share_path(ranks, ranks->shard, i, path) : taken,
                       &shares, error);
    }
    *all = shares.data;
    return status;
}

sg_status_t ranks_merge(const ranks_t *ranks, sg_job_t *job, bool *reports,
                        sg_error_t *error)
{
    *reports = job != NULL;
    if (!ranks->service && (ranks->n_ranks < 2 || !ranks->folder ||
                            access(ranks->folder, W_OK) != 0)) {
        return SG_OK;
    }
    char *own = NULL, *all = NULL;
    const sg_status_t shared =
        job ? sg_job_share(job, ranks->n_ranks, &own, error) : SG_OK;
    sg_status_t status =
        ranks->service ? ranks->service->gather(own ? own : "", &all, error)
                       : gather_in_folder(ranks, own ? own : "", &all, error);
    if (ranks->service) {
        ranks->service->leave();
    }
    *reports = status == SG_OK && job && all;
    status = *reports ? sg_job_merge(job, all, ranks->n_ranks, error) : status;
    free(own);
    free(all);
    return shared != SG_OK ? shared : status;
}
