/* Rates and spreads as JSON. */
#include <sagitta/text/json.h>

#include "figures.h"

void put_ratio(json_object *to, ratio_t ratio)
{
    if (ratio.total) {
        sg_json_number(to, "value", ratio_value(ratio));
    }
    sg_json_count(to, "passed", ratio.passed);
    sg_json_count(to, "total", ratio.total);
}

void put_bins(json_object *to, const binning_t *binning, const ratio_t *bins)
{
    json_object *const list = sg_json_list(to, binning->key);
    for (uint32_t i = 0; i < binning->n_bins; i++) {
        if (bins[i].total) {
            json_object *const bin = sg_json_entry(list);
            sg_json_number(bin, "low", binning->edges[i]);
            sg_json_number(bin, "high", binning->edges[i + 1]);
            put_ratio(bin, bins[i]);
        }
    }
}

void put_spread(json_object *parameter, const char *name,
                const spread_t *spread)
{
    if (spread->count) {
        json_object *const to = sg_json_map(parameter, name);
        sg_json_count(to, "count", spread->count);
        sg_json_number(to, "mean", spread->mean);
        sg_json_number(to, "width", spread_width(spread));
        sg_json_number(to, "core_width", spread_core(spread));
    }
}
