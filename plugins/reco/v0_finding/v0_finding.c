/* The `v0_finding` plugin: its parameters, its memory and its launches. */
#include "v0_finding.h"

#define TRACKS_PER_GROUP 64
#define MOST_GROUPS 256

#define S settings_t
static const sg_param_t params[] = {
    SG_REAL(S, min_impact, SG_UNSET, "", 1e-3, 1e6,
            "each daughter misses the beam by this many standard deviations; "
            "by default 1 in a sparse event, and up to 2.5 in a crowded one"),
    SG_REAL(S, min_flight, SG_UNSET, "", 1e-3, 1e6,
            "the vertex is this many from the beam, along the momentum; by "
            "default 3 to 5 likewise"),
    SG_REAL(S, max_pointing, "4", "", 0, 1e6,
            "the V0's own line misses the beam by at most this many"),
    SG_REAL(S, max_chi2, "9", "", 0, 1e6, "of the vertex fit"),
    SG_REAL(S, k0s_window, "0.07", "GeV", 0, 1e6,
            "a pair is kept if its mass is this near to the K0S's"),
    SG_REAL(S, lambda_window, "0.035", "GeV", 0, 1e6,
            "or this near to the Lambda's"),
};

SG_PORT_TABLE(ports, PORTS)

static void take_memory(sg_batch_t *batch, v0_finding_t *a, uint32_t n_tracks)
{
    a->daughters = SG_TAKE(batch, daughter_t, n_tracks);
    a->moments = SG_TAKE(batch, moment_t, n_tracks);
    a->pair_room = sg_estimate_scratch(batch, "pairs", 2ull * n_tracks);
    a->pairs = SG_TAKE(batch, pair_t, a->pair_room.capacity);
    a->decay_room = sg_estimate_scratch(batch, "decays", n_tracks / 4 + 16);
    const uint32_t n = a->decay_room.capacity;
    a->decays = SG_TAKE(batch, decay_t, n);
    a->keys = SG_TAKE(batch, uint64_t, n);
    a->sorted_keys = SG_TAKE(batch, uint64_t, n);
    a->slots = SG_TAKE(batch, uint32_t, n);
    a->sorted_slots = SG_TAKE(batch, uint32_t, n);
    a->places = SG_TAKE(batch, uint32_t, n + 1ull);
    SG_RESERVE(batch, *a, v0s, rows, n);
}

static sg_status_t run(const void *self, sg_batch_t *batch,
                       SG_UNUSED sg_error_t *error)
{
    const sg_host_t *host = batch->host;
    v0_finding_t a = {.cuts = *(const settings_t *)self,
                      .beam = sg_beam_of(batch, PORT_beam),
                      .field = batch->conditions[PORT_field]->device,
                      SG_BIND(PORTS)};
    const uint32_t n_tracks = SG_CAPACITY(a.tracks.rows);
    const uint32_t n_counts = N_DAUGHTERS + 2 * batch->n_events;
    a.groups = sg_min_u32(
        n_tracks / sg_max_u32(batch->n_events, 1) / TRACKS_PER_GROUP + 1,
        MOST_GROUPS);
    a.counts = SG_TAKE(batch, uint32_t, n_counts);
    take_memory(batch, &a, n_tracks);
    const uint32_t n = a.decay_room.capacity;

    host->fill(batch, a.counts, 0, n_counts * sizeof *a.counts);
    host->fill(batch, a.keys, 0xff, n * sizeof *a.keys);
    host->fill(batch, a.slots, 0, n * sizeof *a.slots);
    SG_LAUNCH(batch, v0_select, &a, n_tracks, SG_SIZE_AT(a.tracks.rows));
    SG_LAUNCH(batch, v0_pair, &a, batch->n_events * a.groups, NULL);
    SG_LAUNCH(batch, v0_fit, &a, a.pair_room.capacity, a.counts + N_PAIRS);
    host->sort(batch, &(sg_sort_t){.size = sizeof(sg_sort_t),
                                   .count = n,
                                   .key_bits = 64 - (uint32_t)__builtin_clz(
                                                        n_tracks | 1),
                                   .keys = a.keys,
                                   .values = a.slots,
                                   .sorted_keys = a.sorted_keys,
                                   .sorted_values = a.sorted_slots});
    SG_LAUNCH(batch, v0_mark, &a, n + 1, NULL);
    host->scan(batch, a.places, a.places, n + 1);
    SG_LAUNCH(batch, v0_write, &a, n + batch->n_events + 1, NULL);
    return SG_OK;
}

SG_MODULE(.kind = SG_KIND_ALGORITHM, .name = "v0_finding",
          .help = "Finds the decays of K0S and Lambda to two tracks.",
          SG_VTABLE(.run = run), SG_PORTS(ports),
          SG_PARAMS(settings_t, params));
