/* Runs the stages of the build, and packs their tables into one block. */
#include "builder.h"
#include "moved.h"
#include <sagitta/geometry/build.h>
#include <stdlib.h>

/* A table whose rows are `reals` doubles and then `words` 32-bit words. */
typedef struct {
    const array_t *array;
    uint64_t *at;
    size_t bytes, reals, words;
} table_t;

static size_t single_bytes(const table_t *table)
{
    return table->reals * sizeof(float) + table->words * sizeof(uint32_t);
}

static uint64_t place(uint64_t *end, uint64_t bytes)
{
    const uint64_t at = *end;
    *end += (bytes + SG_ALIGNMENT - 1) / SG_ALIGNMENT * SG_ALIGNMENT;
    return at;
}

static void write_table(const table_t *table, char *block)
{
    const char *from = table->array->rows;
    if (table->array->count) {
        memcpy(block + table->at[1], from, table->array->count * table->bytes);
    }
    for (size_t i = 0; table->reals && i < table->array->count; i++) {
        const double *reals = (const double *)(from + i * table->bytes);
        float *to = (float *)(block + table->at[0] + i * single_bytes(table));
        for (size_t j = 0; j < table->reals; j++) {
            to[j] = (float)sg_clamp(reals[j], -SG_FAR, SG_FAR);
        }
        memcpy(to + table->reals, reals + table->reals,
               table->words * sizeof(uint32_t));
    }
}

static double extent(const builder_t *builder)
{
    double largest = 0;
    for (size_t i = 0; i < builder->volumes.count; i++) {
        const sg_tube_t tube = ROWS(builder->volumes, sg_volume_t)[i].tube;
        largest = sg_max(sg_max(largest, tube.r_max),
                         sg_max(-tube.z_min, tube.z_max));
    }
    return sg_min(largest, SG_FAR);
}

static sg_status_t pack(const builder_t *builder, void **block, uint64_t *bytes)
{
    sg_geometry_block_t header = {.n_volumes = (uint32_t)builder->volumes.count,
                                  .n_surfaces =
                                      (uint32_t)builder->surfaces.count,
                                  .n_zones = (uint32_t)builder->zones.count,
                                  .extent = (float)extent(builder)};
#define TABLE(name, type, reals, words)                                        \
    {                                                                          \
        &builder->name, header.name##_at, sizeof(type), reals, words           \
    }
    const table_t tables[] = {TABLE(surfaces, sg_surface_t, 16, 4),
                              TABLE(masks, sg_mask_bounds_t, 8, 4),
                              TABLE(slabs, sg_slab_t, 8, 0),
                              TABLE(axes, sg_map_axis_t, 4, 4),
                              TABLE(edges, double, 1, 0),
                              TABLE(volumes, sg_volume_t, 4, 8),
                              TABLE(zones, sg_zone_t, 8, 4),
                              TABLE(doors, sg_door_t, 1, 3),
                              TABLE(cells, uint32_t, 0, 1),
                              TABLE(entries, uint32_t, 0, 1),
                              TABLE(zone_volumes, uint32_t, 0, 1),
                              TABLE(surface_volumes, uint32_t, 0, 1),
                              TABLE(sources, uint64_t, 0, 2)};
    *bytes = 0;
    place(bytes, sizeof header);
    for (uint32_t i = 0; i < SG_COUNT(tables); i++) {
        const table_t *table = &tables[i];
        const size_t count = table->array->count;
        table->at[0] = place(bytes, count * single_bytes(table));
        table->at[1] =
            table->reals ? place(bytes, count * table->bytes) : table->at[0];
    }
    *block = calloc(1, *bytes);
    if (!*block) {
        return SG_NO_MEMORY(builder->error);
    }
    memcpy(*block, &header, sizeof header);
    for (uint32_t i = 0; i < SG_COUNT(tables); i++) {
        write_table(&tables[i], *block);
    }
    return SG_OK;
}

static sg_status_t build(builder_t *builder, bool is_moved, void **block,
                         uint64_t *bytes)
{
    SG_TRY(geometry_add_surfaces(builder));
    SG_TRY(is_moved ? geometry_list_movable(builder) : SG_OK);
    for (uint32_t i = 0; i < builder->detector->n_volumes; i++) {
        SG_TRY(geometry_add_volume(builder, i));
    }
    SG_TRY(geometry_add_doors(builder));
    return pack(builder, block, bytes);
}

static sg_status_t build_anew(const sg_detector_t *detector, bool is_moved,
                              void **block, uint64_t *bytes, sg_error_t *error)
{
    builder_t builder = {.detector = detector, .error = error};
    const sg_status_t status = build(&builder, is_moved, block, bytes);
#define X_FREE(type, name) free(builder.name.rows);
    SG_GEOMETRY_TABLES(X_FREE)
    free(builder.patches.rows);
    free(builder.items.rows);
    free(builder.movable.rows);
    return status;
}

sg_status_t sg_geometry_build(const sg_detector_t *detector, void **block,
                              uint64_t *bytes, sg_error_t *error)
{
    return build_anew(detector, false, block, bytes, error);
}

sg_status_t geometry_build_moved(const sg_detector_t *detector, void **block,
                                 uint64_t *bytes, sg_error_t *error)
{
    return build_anew(detector, true, block, bytes, error);
}
