/* The `search_summary` sink: what each pass of the finder did, over a job. */
#include <sagitta/physics/geometry_id.h>
#include <sagitta/physics/search_region.h>
#include <sagitta/ranks.h>
#include <sagitta/state.h>
#include <sagitta/text/buffer.h>

#include <inttypes.h>
#include <string.h>

#define MAX_PASSES 16
#define MAX_NAMED 16       /* noisy sensors */
#define NEXT_TO_NONE 0.1   /* of the hits on tracks */
#define FEWEST_TO_JUDGE 50 /* hits, or tracks */

#define PORTS(X) X(INPUT, passes, "passes", sg_passes, "the finder's account")
SG_PORT_TABLE(ports, PORTS)

enum { HITS, SEEDS, TRACKS, TAKEN, SPARE, UNTRIED, CROWDED, N_COUNTS };

typedef struct {
    uint32_t kind;
    float min_pt, impact_max;
    uint64_t counts[N_COUNTS];
} pass_t;

typedef struct {
    pass_t passes[MAX_PASSES];
    uint64_t noisy[MAX_NAMED]; /* ascending */
    uint32_t n_passes, n_noisy;
} totals_t;

typedef struct {
    const sg_setup_t *setup;
    totals_t totals;
} summary_t;

SG_PLAIN_CREATE(create, summary_t)

static void add_pass(totals_t *totals, uint32_t index, pass_t pass)
{
    for (uint32_t i = 0; i < N_COUNTS; i++) {
        pass.counts[i] += totals->passes[index].counts[i];
    }
    totals->passes[index] = pass;
    totals->n_passes = index < totals->n_passes ? totals->n_passes : index + 1;
}

/* Keeps the lowest ids. */
static void add_noisy(totals_t *totals, uint64_t id)
{
    uint32_t at = 0;
    while (at < totals->n_noisy && totals->noisy[at] < id) {
        at++;
    }
    if (at == MAX_NAMED || (at < totals->n_noisy && totals->noisy[at] == id)) {
        return;
    }
    totals->n_noisy += totals->n_noisy < MAX_NAMED;
    memmove(totals->noisy + at + 1, totals->noisy + at,
            (totals->n_noisy - 1 - at) * sizeof id);
    totals->noisy[at] = id;
}

static sg_status_t write(void *self, sg_batch_t *batch,
                         SG_UNUSED sg_error_t *error)
{
    totals_t *totals = &((summary_t *)self)->totals;
    const sg_table_t table = *batch->tables[PORT_passes];
    const sg_passes_const_t p = sg_passes_const_view(&table);
    for (uint32_t i = 0; i < SG_SIZE(p.rows) && i < MAX_PASSES; i++) {
        add_pass(totals, i,
                 (pass_t){p.kind[i],
                          p.min_pt[i],
                          p.impact_max[i],
                          {p.n_free_hits[i], p.n_seeds[i], p.n_tracks[i],
                           p.n_track_hits[i], p.n_dropped_seeds[i],
                           p.n_dropped_branches[i], p.n_crowded[i]}});
    }
    for (uint32_t i = 0; i < SG_SIZE(p.noisy); i++) {
        add_noisy(totals, p.noisy_id[i]);
    }
    return SG_OK;
}

static void report_pass(const sg_host_t *host, uint32_t index, const pass_t *p)
{
    static const char *const kinds[] = {"prompt", "displaced", "pairs",
                                        "given seeds", "crowds"};
    char key[32], text[160];
    (void)snprintf(key, sizeof key, "pass_%u", index + 1);
    (void)snprintf(text, sizeof text,
                   "%s from %.3g GeV: %" PRIu64 " tracks from %" PRIu64
                   " seeds, among %" PRIu64 " hits",
                   kinds[p->kind % SG_COUNT(kinds)], (double)p->min_pt,
                   p->counts[TRACKS], p->counts[SEEDS], p->counts[HITS]);
    host->report_text(host, key, text);
}

static void report_noisy(const sg_host_t *host, const totals_t *totals)
{
    char text[MAX_NAMED * (sizeof(sg_id_name_t) + 2)];
    int length = 0;
    for (uint32_t i = 0; i < totals->n_noisy; i++) {
        length += snprintf(text + length, sizeof text - (size_t)length, "%s%s",
                           i ? "; " : "", sg_id_name(totals->noisy[i]).text);
    }
    host->report_text(host, "noisy_modules", text);
}

/* Why there are next to no tracks, or odd ones; NULL if all seems well. */
static const char *trouble(uint64_t n_hits, const uint64_t *sums,
                           uint64_t n_displaced)
{
    if (n_hits == 0) {
        return "no tracks, as the events have no measurements";
    }
    if (n_hits < FEWEST_TO_JUDGE && sums[TRACKS] > 0) {
        return NULL;
    }
    if ((double)sums[TAKEN] >= NEXT_TO_NONE * (double)n_hits) {
        return sums[TRACKS] >= FEWEST_TO_JUDGE && 2 * n_displaced > sums[TRACKS]
                   ? "most tracks miss the beam line; check beam.position"
                   : NULL;
    }
    return sums[SEEDS] * 30 < n_hits
               ? "few hits are on tracks, as few line up with the beam on "
                 "three layers; check beam.position, the field, the hits' "
                 "modules, and the region's min_pt, impact_max and r_max"
               : "few hits are on tracks, as the seeds do not lead on; check "
                 "the field, the material, the hits' errors, the alignment, "
                 "min_pt and min_measurements";
}

static sg_status_t finish(void *self, SG_UNUSED sg_error_t *error)
{
    const sg_host_t *host = ((summary_t *)self)->setup->host;
    const totals_t *totals = &((summary_t *)self)->totals;
    uint64_t sums[N_COUNTS] = {0}, n_displaced = 0;
    for (uint32_t i = 0; i < totals->n_passes; i++) {
        const pass_t *pass = &totals->passes[i];
        report_pass(host, i, pass);
        for (uint32_t k = 0; k < N_COUNTS; k++) {
            sums[k] += pass->counts[k];
        }
        n_displaced +=
            pass->kind == SG_PASS_DISPLACED ? pass->counts[TRACKS] : 0;
    }
    if (totals->n_passes == 0) {
        return SG_OK;
    }
    const uint64_t n_hits = totals->passes[0].counts[HITS];
    host->report_number(host, "share_of_hits_on_tracks",
                        n_hits ? (double)sums[TAKEN] / (double)n_hits : 0);
    host->report_number(host, "seeds_dropped", (double)sums[SPARE]);
    host->report_number(host, "branches_dropped", (double)sums[UNTRIED]);
    host->report_number(host, "windows_narrowed", (double)sums[CROWDED]);
    if (totals->n_noisy) {
        report_noisy(host, totals);
    }
    const char *why = trouble(n_hits, sums, n_displaced);
    if (why) {
        host->report_text(host, "note", why);
    }
    return SG_OK;
}

static sg_status_t save(const void *self, SG_UNUSED uint32_t n_ranks,
                        sg_part_t *part, sg_error_t *error)
{
    *part = (sg_part_t){malloc(sizeof(totals_t)), sizeof(totals_t)};
    SG_GOT(part->data);
    memcpy(part->data, &((const summary_t *)self)->totals, sizeof(totals_t));
    return SG_OK;
}

static sg_status_t merge(void *self, const sg_part_t *parts, uint32_t n_ranks,
                         sg_error_t *error)
{
    totals_t *totals = &((summary_t *)self)->totals, part;
    memset(totals, 0, sizeof *totals);
    for (uint32_t rank = 0; rank < n_ranks; rank++) {
        if (parts[rank].bytes != sizeof part) {
            continue;
        }
        memcpy(&part, parts[rank].data, sizeof part);
        for (uint32_t i = 0; i < part.n_passes && i < MAX_PASSES; i++) {
            add_pass(totals, i, part.passes[i]);
        }
        for (uint32_t i = 0; i < part.n_noisy && i < MAX_NAMED; i++) {
            add_noisy(totals, part.noisy[i]);
        }
    }
    return finish(self, error);
}

static const void *extension(const char *name)
{
    static const sg_merging_t merging = {sizeof merging, save, merge};
    return strcmp(name, SG_MERGING) == 0 ? &merging : NULL;
}

SG_MODULE(.kind = SG_KIND_SINK, .name = "search_summary",
          .help = "Says what each pass of the finder found, and why if that is "
                  "next to nothing.",
          SG_VTABLE(.create = create, .destroy = free, .write = write,
                    .finish = finish, .extension = extension),
          SG_PORTS(ports));
