/* Every row is a hit, so each gets a positive weight, whatever its plane's code
 * for the charge. */
#include "table.h"

sg_status_t charges_add(table_t *table, uint32_t plane, float charge,
                        sg_error_t *error)
{
    code_t *code = &table->codes[plane];
    if (!code->is_used) {
        *code = (code_t){charge, charge, {3e38f, 3e38f}, .is_used = true};
    }
    code->least = sg_minf(code->least, charge);
    code->most = sg_maxf(code->most, charge);
    code->sum += (double)charge;
    code->has_fractions |= charge != sg_floorf(charge);
    if (charge != 0) {
        float *nearest = &code->nearest[charge > 0];
        *nearest = sg_minf(*nearest, sg_absf(charge));
    }
    table->first_charge = table->n_rows ? table->first_charge : charge;
    if (!table->charges.bytes && charge == table->first_charge) {
        return SG_OK;
    }
    while (SG_BUFFER_COUNT(table->charges, float) < table->n_rows) {
        SG_TRY(sg_buffer_add(&table->charges, &table->first_charge,
                             sizeof charge, error));
    }
    return sg_buffer_add(&table->charges, &charge, sizeof charge, error);
}

enum { FROM_ZERO, NEGATIVE, RAISED, IGNORED, N_CHANGES };
enum { LEAST_SAMPLED = 100, MOST_SAMPLED = 20000, LARGEST_EVENT = 4000 };
enum { SEEN_BYTES = 32749 };

static bool has_four_bits(const code_t *code)
{
    return code->least == 0 && code->most > 0 && code->most <= 15 &&
           !code->has_fractions;
}

static bool is_alone(const table_t *table, uint64_t event, const pixel_t *pixel)
{
    const pixel_t *pixels = SG_BUFFER_ITEMS(table->rows, pixel_t);
    for (const stretch_t *s = table_event(table, event);
         s < table_event(table, event + 1); s++) {
        for (uint32_t i = s->first; i < s->first + s->count; i++) {
            const int a = abs(pixels[i].channels[0] - pixel->channels[0]);
            const int b = abs(pixels[i].channels[1] - pixel->channels[1]);
            if (pixels[i].plane == pixel->plane && (a | b) == 1) {
                return false;
            }
        }
    }
    return true;
}

/* Each pixel counts once, or hot ones would outvote the beam. */
static bool is_new(uint8_t seen[SEEN_BYTES], const pixel_t *pixel)
{
    const uint32_t bit = ((pixel->plane * 1021 + pixel->channels[0]) * 1031 +
                          pixel->channels[1]) %
                         (8 * SEEN_BYTES);
    const bool was_seen = seen[bit / 8] >> bit % 8 & 1;
    seen[bit / 8] |= (uint8_t)(1 << bit % 8);
    return !was_seen;
}

/* From whole events all over the table, so the rows' order does not matter. */
static void count_lone_pixels(table_t *table)
{
    const pixel_t *pixels = SG_BUFFER_ITEMS(table->rows, pixel_t);
    uint8_t seen[SEEN_BYTES] = {0};
    for (uint64_t event = 0; table->is_pixels && event < table_events(table);
         event += table->n_rows / MOST_SAMPLED + 1) {
        const stretch_t *first = table_event(table, event);
        const stretch_t *end = table_event(table, event + 1);
        uint32_t size = 0;
        for (const stretch_t *s = first; s < end; s++) {
            size += s->count;
        }
        for (const stretch_t *s = first; s < end && size <= LARGEST_EVENT;
             s++) {
            for (uint32_t i = s->first; i < s->first + s->count; i++) {
                code_t *code = &table->codes[pixels[i].plane];
                if (has_four_bits(code) && is_new(seen, &pixels[i])) {
                    code->n_sampled++;
                    code->n_alone += is_alone(table, event, &pixels[i]);
                }
            }
        }
    }
}

/* Gives a bit for each change. */
static uint32_t choose_weights(code_t *code)
{
    /* Where charge is seldom shared, it is so only near the pixels' border. A
     * coarse code, whose top may mean a small hit, would pull away from it. */
    if (code->n_sampled >= LEAST_SAMPLED &&
        5 * code->n_alone > 2 * code->n_sampled) {
        code->is_binary = true;
        code->floor = 1;
        return 1u << IGNORED;
    }
    const bool is_negative = code->sum < 0;
    const float least = is_negative ? -code->most : code->least;
    const bool from_zero = least == 0 && !code->has_fractions;
    code->is_binary = code->least == code->most;
    code->sign = is_negative ? -1 : 1;
    code->offset = from_zero;
    code->floor = from_zero ? 1 : code->nearest[!is_negative];
    return (uint32_t)from_zero << FROM_ZERO |
           (uint32_t)is_negative << NEGATIVE |
           (uint32_t)(least <= 0 && !from_zero) << RAISED;
}

void charges_close(table_t *table, const sg_host_t *host)
{
    static const char *const changes[N_CHANGES][2] = {
        {"charge_from_0", "1 is added to the charges of"},
        {"charge_negative", "the sign is turned for the charges of"},
        {"charge_raised", "charges of 0 or less weigh as the least above 0 on"},
        {"charge_ignored", "clusters are small and charges a code of four "
                           "bits, so pixels weigh the same on"}};
    char lists[N_CHANGES][256] = {""};
    count_lone_pixels(table);
    for (uint32_t plane = 0; plane < N_PLANES; plane++) {
        code_t *code = &table->codes[plane];
        const uint32_t made = code->is_used ? choose_weights(code) : 0;
        for (uint32_t i = 0; i < N_CHANGES; i++) {
            const size_t used = strlen(lists[i]);
            if (made >> i & 1 && used < 240) {
                (void)sprintf(lists[i] + used,
                              used < 230 ? "%s%u" : "%s%u and more",
                              used ? ", " : "", plane);
            }
        }
    }
    for (uint32_t i = 0; i < N_CHANGES; i++) {
        char text[400];
        if (*lists[i]) {
            (void)snprintf(text, sizeof text, "%s %s %.256s", changes[i][1],
                           table->geometry_ids.bytes ? "layer" : "plane",
                           lists[i]);
            host->report_text(host, changes[i][0], text);
        }
    }
}
