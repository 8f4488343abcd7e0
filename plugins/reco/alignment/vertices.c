/* Ties the tracks of a collision together in z: each is measured once more, by
 * the mean z0 of the others. */
#include "alignment.h"

#define LEAST_TRACKS 5
#define WIDEST 0.3    /* mm: the error of a z0 that tells its collision */
#define FARTHEST 3.5  /* of those errors */
#define AROUND 5.0    /* mm, over which the density of other tracks counts */
#define OVERDENSE 3.0 /* times what that density gives */

typedef struct {
    double z, variance;
    row_t *row;
    bool is_taken;
} origin_t;

static int by_z(const void *first, const void *second)
{
    const origin_t *a = first, *b = second;
    return a->z != b->z ? SG_ORDER(a->z, b->z) : SG_ORDER(a->row, b->row);
}

static size_t list_origins(job_t *job, size_t first, origin_t *origins)
{
    size_t count = 0;
    fit_t fit;
    for (size_t t = first; t < N_TRACKS(job); t++) {
        if (fit_track(job, t, &fit) && fit.trust == 1 &&
            fit.rows[fit.used[fit.n - 1]].kind == ROW_BEAM) {
            const miss_t miss = miss_of(job, &fit, fit.n_rows - 2);
            row_t *const rows = SG_BUFFER_ITEMS(job->rows, row_t);
            origins[count] = (origin_t){
                -miss.residual, miss.variance,
                &rows[TRACKS(job)[t].first_row + fit.n_rows - 2], false};
            count += miss.variance < WIDEST * WIDEST;
        }
    }
    qsort(origins, count, sizeof *origins, by_z);
    return count;
}

static bool belongs(const origin_t *o, double z)
{
    return !o->is_taken &&
           (o->z - z) * (o->z - z) < FARTHEST * FARTHEST * o->variance;
}

/* Of the origins from `begin` to `end`, those near z, if they stand out. */
static void gather(const job_t *job, origin_t *begin, origin_t *end, double z)
{
    double weight = 0, sum = 0, count = 0, reach = 0;
    for (int i = 0; i < 3; i++) {
        z = weight > 0 ? sum / weight : z;
        weight = sum = count = reach = 0;
        for (const origin_t *o = begin; o < end; o++) {
            if (belongs(o, z)) {
                weight += 1 / o->variance;
                sum += o->z / o->variance;
                reach += FARTHEST * sg_sqrt(o->variance);
                count++;
            }
        }
    }
    const double by_chance =
        ((double)(end - begin) - count) * reach / greater(count, 1) / AROUND;
    for (origin_t *o = begin;
         o < end && count >= LEAST_TRACKS + OVERDENSE * by_chance; o++) {
        if (belongs(o, z)) {
            const double others = weight - 1 / o->variance;
            o->row->residual += (sum - o->z / o->variance) / others;
            o->row->variance += (float)(1 / (others * job->scales[OF_HITS]));
            /* All vertices follow a scale of z, which stays a weak mode. */
            o->row->by_body[RZ] = (float)z;
            o->row->kind = ROW_VERTEX;
            o->is_taken = true;
        }
    }
}

sg_status_t tie_to_vertices(job_t *job, size_t first, sg_error_t *error)
{
    origin_t *const origins =
        calloc(N_TRACKS(job) - first + 1, sizeof *origins);
    SG_GOT(origins);
    origin_t *const last = origins + list_origins(job, first, origins);
    /* The best tracks seed first, so that no tail is taken for a vertex. */
    for (int pass = 4; pass >= 0; pass--) {
        const double widest = WIDEST / (1 << pass);
        origin_t *begin = origins, *end = origins;
        for (const origin_t *seed = origins; seed < last; seed++) {
            while (begin->z < seed->z - AROUND) {
                begin++;
            }
            while (end < last && end->z < seed->z + AROUND) {
                end++;
            }
            if (!seed->is_taken && seed->variance < widest * widest) {
                gather(job, begin, end, seed->z);
            }
        }
    }
    free(origins);
    return SG_OK;
}
