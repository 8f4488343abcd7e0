/* A particle's id in CSV: one column or, as ACTS writes it today, five. */
#ifndef SAGITTA_EVENTS_PARTICLE_ID_H
#define SAGITTA_EVENTS_PARTICLE_ID_H

#include <sagitta/physics/random.h>
#include <sagitta/text/csv.h>

#define SG_N_ID_COLUMNS 6
/* clang-format off */
#define SG_ID_PART(part) {"particle_id_" part, SG_CSV_U64, true, NULL}
#define SG_ID_COLUMNS(whole)                                                   \
    {whole, SG_CSV_U64, true, NULL}, SG_ID_PART("pv"), SG_ID_PART("sv"),       \
    SG_ID_PART("part"), SG_ID_PART("gen"), SG_ID_PART("subpart")
/* clang-format on */

/* Packs the five into the number that ACTS used to write, or into a hash of
 * them if one is too large for its bits there. `*known` is false for a file
 * with none of the columns, which start at `first`. */
SG_HOST_INLINE sg_status_t sg_read_particle_id(const sg_csv_row_t *row,
                                               uint32_t first, uint64_t *id,
                                               bool *known, sg_error_t *error)
{
    static const uint8_t bits[] = {12, 12, 16, 8, 16};
    *id = row->values[first].u64;
    *known = row->present[first];
    if (*known) {
        return SG_OK;
    }
    uint64_t hash = 0, excess = 0;
    uint32_t n_parts = 0;
    for (uint32_t i = 0; i < SG_COUNT(bits); i++) {
        const uint64_t part = row->values[first + 1 + i].u64;
        n_parts += row->present[first + 1 + i];
        excess |= part >> bits[i];
        hash = sg_scramble(hash + i + 1) ^ part;
        *id = *id << bits[i] | part;
    }
    *id = excess ? sg_scramble(hash) | 1 : *id;
    *known = n_parts > 0;
    return n_parts == 0 || n_parts == SG_COUNT(bits)
               ? SG_OK
               : SG_FAIL(error, SG_ERROR_INPUT,
                         "found %u of the columns particle_id_pv, _sv, _part, "
                         "_gen and _subpart, expected all five",
                         n_parts);
}

#endif
