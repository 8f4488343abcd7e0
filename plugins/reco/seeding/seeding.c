/* The seeding plugin: its parameters, its memory and its launches. */
#include "reco/central_field.h"
#include "settings.h"
#include <sagitta/math.h>
#include <sagitta/plugin.h>

#define FAR 1e6
#define PI_TEXT "3.141592653589793"
#define REAL(...) SG_REAL(settings_t, __VA_ARGS__)
#define WEIGHT(name, fallback, help) REAL(name, fallback, "", -1e9, 1e9, help)
#define REGION(side)                                                           \
    "if unset, 250 mm or four sigma " side                                     \
    " the beam's middle, whichever is more"

static const sg_param_t params[] = {
    REAL(z_min, "-2000", "mm", -FAR, FAR, "points below this z are left out"),
    REAL(z_max, "2000", "mm", -FAR, FAR, "points above this z are left out"),
    REAL(r_max, "200", "mm", 1, FAR, "points from this radius on are left out"),
    REAL(phi_min, "-" PI_TEXT, "rad", -3.15, 3.15,
         "points below this azimuth are left out"),
    REAL(phi_max, PI_TEXT, "rad", -3.15, 3.15,
         "points above this azimuth are left out"),
    SG_REALS(
        settings_t, beam_pos, 2, SG_UNSET, "mm", -FAR, FAR,
        "x and y of the beam line, which all radii and azimuths count from; "
        "if unset, the line of `beam`, or without one the z axis"),
    REAL(phi_bin_deflection_coverage, "1", "", 1e-6, 1e3,
         "bins in phi that the deflection of a min_pt track spans"),
    SG_INTS(settings_t, neighbor_scope, 2, "[1, 1]", 0, 1000,
            "bins below and above a middle's own, in phi and z, to search"),

    SG_REALS(settings_t, b_field_in_z, 1, SG_UNSET, "T", -1e3, 1e3,
             "the field along z, of either sign, " CENTRAL_FIELD_HELP),
    REAL(min_pt, "0.5", "GeV", 1e-6, 1e6, "least transverse momentum"),
    REAL(cot_theta_max, "27.2845", "", 1e-6, 1e6,
         "largest |dz/dr| of a doublet; the default is eta = 4"),
    REAL(impact_max, "10", "mm", 0, FAR, "largest transverse impact parameter"),
    SG_REALS(
        settings_t, collision_region_min, 1, SG_UNSET, "mm", -FAR, FAR,
        "least z at which a doublet may meet the beam line; " REGION("below")),
    SG_REALS(settings_t, collision_region_max, 1, SG_UNSET, "mm", -FAR, FAR,
             "largest z at which a doublet may meet the beam line; " REGION(
                 "above")),
    REAL(delta_r_min, "20", "mm", 0, FAR, "least radial step of a doublet"),
    REAL(delta_r_max, "80", "mm", 1e-3, FAR,
         "largest radial step of a doublet"),
    REAL(delta_z_max, "450", "mm", 0, SG_ANY, "largest step in z of a doublet"),
    REAL(sigma_scattering, "3", "", 0, 1e3,
         "largest kink in theta, in standard deviations of the scattering"),
    REAL(max_pt_scattering, "10", "GeV", 1e-6, SG_ANY,
         "stiffer tracks are allowed the scattering of this pT"),
    REAL(rad_length_per_seed, "0.05", "", 0, 1e3,
         "material that a seed crosses, in radiation lengths"),

    WEIGHT(impact_weight_factor, "1", "weight lost per mm of impact parameter"),
    REAL(delta_inv_helix_diameter, "3e-5", "1/mm", 0, 1e3,
         "how closely a confirming triplet must agree in 1/diameter"),
    REAL(filter_delta_r_min, "5", "mm", 0, FAR,
         "least radial distance between the tops of confirming triplets"),
    REAL(compat_seed_weight, "200", "", 0, 1e9, "weight of each confirmation"),
    SG_INT(settings_t, compat_seed_limit, "2", 0, MAX_CONFIRMATIONS,
           "most confirmations that count"),
    REAL(good_sp_t_max_radius, "150", "mm", 0, FAR,
         "a top inside this radius earns good_sp_t_weight_increase"),
    WEIGHT(good_sp_t_weight_increase, "200", "bonus for an inner top"),
    REAL(good_sp_b_min_radius, "150", "mm", 0, FAR,
         "a bottom outside this radius is an outer bottom"),
    WEIGHT(good_sp_b_weight_increase, "400",
           "bonus for an outer bottom, unless the top earned one"),
    WEIGHT(good_sp_b_min_weight, "380",
           "least weight of a triplet with an outer bottom"),
    SG_INT(settings_t, max_seeds_per_middle, "5", 1, 1024,
           "most seeds that share a middle point"),
    WEIGHT(seed_min_weight, "200",
           "seeds other than a middle's best need more weight than this"),
    REAL(sp_b_min_radius, "43", "mm", 0, FAR,
         "seeds with a bottom outside this radius need no seed_min_weight"),
};

SG_PORT_TABLE(ports, PORTS)

static const char *const faults[] = {
    [FAULT_POSITION] = "a spacepoint's x, y or z is not a finite number",
    [FAULT_VARIANCE] = "a spacepoint's var_r or var_z is negative or not a "
                       "finite number",
};

static uint64_t zeroed_bytes(const seeding_args_t *a)
{
    return sizeof(work_t) +
           (a->n_cells + 1ull + a->input.rows.n_events) * sizeof(uint32_t);
}

static void take_grid(sg_batch_t *batch, seeding_args_t *a, uint32_t rows)
{
    a->cell_counts = sg_take(batch, zeroed_bytes(a));
    a->has_variances = a->cell_counts + a->n_cells + 1;
    a->work = (work_t *)(a->has_variances + batch->n_events);
    a->cell_starts = SG_TAKE(batch, uint32_t, a->n_cells + 1);
    a->tickets = SG_TAKE(batch, ticket_t, rows);
    a->points_pitch = rows + OVERREAD;
    a->points = (float *)SG_TAKE(batch, point_t, a->points_pitch);
    a->origins = SG_TAKE(batch, origin_t, rows);
}

static void take_search(sg_batch_t *batch, seeding_args_t *a, uint32_t rows)
{
    const uint32_t max_seeds = a->filter.max_seeds;
    a->crowded = SG_TAKE(batch, uint32_t, rows);
    a->workers = sg_min_u32(GROUPS_PER_UNIT *
                                sg_max_u32(batch->device->compute_units, 1),
                            sg_pieces(rows, MIDDLES_PER_GROUP));
    a->spilled_tops = sg_estimate_scratch(batch, "tops", a->workers * 256ull);
    a->spill = SG_TAKE(batch, uint32_t,
                       (uint64_t)a->spilled_tops.capacity * TOP_WORDS);
    a->spilled_ranks = SG_TAKE(batch, triplet_t,
                               (uint64_t)a->workers * worker_ranks(max_seeds));

    a->seed_counts = SG_TAKE(batch, uint32_t, rows + 1);
    a->seed_starts = SG_TAKE(batch, uint32_t, rows + 1);
    a->chosen_extent = sg_estimate_scratch(
        batch, "chosen", (uint64_t)rows * sg_min_u32(max_seeds, 8));
    a->chosen = SG_TAKE(batch, triplet_t, a->chosen_extent.capacity);
    a->chosen_pitch = a->chosen_extent.capacity / sg_max_u32(rows, 1);
    SG_ESTIMATE(batch, *a, seeds, rows, rows);
}

static sg_status_t lay_out(const settings_t *given, sg_batch_t *batch,
                           seeding_args_t *a, sg_error_t *error)
{
    settings_t settings = *given;
    SG_TRY(settle_beam(&settings, sg_beam_of(batch, PORT_beam), error));
    SG_TRY(settle_field(&settings, batch->conditions[PORT_field], error));
    const uint32_t rows = SG_CAPACITY(a->input.rows);
    a->grid = derive_grid(&settings, rows / sg_max_u32(batch->n_events, 1));
    a->cuts = derive_cuts(&settings);
    a->filter = derive_filter(&settings);

    const uint64_t cells = (uint64_t)batch->n_events * a->grid.phi_bins *
                           a->grid.bands * a->grid.z_cells;
    if (cells > INT32_MAX || rows > INT32_MAX / 4) {
        return SG_FAIL(error, SG_ERROR_MEMORY,
                       "a batch of %u events with %u spacepoints and %u bins "
                       "in phi is too large; lower --batch",
                       batch->n_events, rows, a->grid.phi_bins);
    }
    a->n_cells = (uint32_t)cells;
    take_grid(batch, a, rows);
    take_search(batch, a, rows);
    return SG_OK;
}

static sg_status_t run(const void *self, sg_batch_t *batch, sg_error_t *error)
{
    seeding_args_t a = {SG_BIND(PORTS)};
    SG_TRY(lay_out(self, batch, &a, error));
    const sg_host_t *host = batch->host;
    const uint32_t rows = SG_CAPACITY(a.input.rows);

    host->fill(batch, a.cell_counts, 0, zeroed_bytes(&a));
    SG_LAUNCH(batch, count_points, &a, rows + 1, NULL);
    host->scan(batch, a.cell_counts, a.cell_starts, a.n_cells + 1);
    SG_LAUNCH(batch, place_points, &a, rows, SG_SIZE_AT(a.input.rows));
    SG_LAUNCH(batch, find_seeds, &a, sg_pieces(rows, MIDDLES_PER_GROUP),
              &a.work->groups);
    SG_LAUNCH(batch, find_crowded_seeds, &a, a.workers, &a.work->crowded);
    host->scan(batch, a.seed_counts, a.seed_starts, rows + 1);
    SG_LAUNCH(batch, gather_seeds, &a, sg_max_u32(rows, batch->n_events + 1),
              NULL);
    return SG_OK;
}

SG_MODULE(.kind = SG_KIND_ALGORITHM, .name = "seeding",
          .help = "finds triples of spacepoints that lie on a helix from the "
                  "collision region",
          SG_VTABLE(.check = check_settings, .run = run), SG_PORTS(ports),
          SG_PARAMS(settings_t, params), SG_FAULTS(faults));
