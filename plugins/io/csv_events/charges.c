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

enum { FROM_ZERO, NEGATIVE, RAISED, N_CHANGES };

/* Gives a bit for each change. */
static uint32_t choose_weights(code_t *code)
{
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
        {"charge_raised",
         "charges of 0 or less weigh as the least above 0 on"}};
    char lists[N_CHANGES][256] = {""};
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
