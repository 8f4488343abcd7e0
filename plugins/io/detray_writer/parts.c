/* What several of the files have. */
#include "writer.h"

void put_reals(json_object *to, const char *key, const double *values,
               uint32_t count)
{
    json_object *list = sg_json_list(to, key);
    for (uint32_t i = 0; i < count; i++) {
        sg_json_push(list, json_object_new_double(values[i]));
    }
}

json_object *link_to(uint32_t type, uint32_t index)
{
    json_object *link = json_object_new_object();
    sg_json_count(link, "type", type);
    sg_json_count(link, "index", index);
    return link;
}

json_object *begin_bin(json_object *bin, uint32_t first, uint32_t second)
{
    json_object *place = sg_json_list(bin, "loc_index");
    sg_json_push(place, json_object_new_uint64(first));
    sg_json_push(place, json_object_new_uint64(second));
    return sg_json_list(bin, "content");
}

void put_axes(json_object *grid, const sg_detector_t *detector,
              const sg_detector_axis_t axes[2])
{
    json_object *list = sg_json_list(grid, "axes");
    for (uint32_t label = 0; label < 2; label++) {
        const sg_detector_axis_t *axis = &axes[label];
        const bool regular = axis->first_edge == SG_NONE;
        json_object *to = sg_json_entry(list);
        sg_json_count(to, "label", label);
        sg_json_count(to, "bounds", axis->circular ? 2 : 1);
        sg_json_count(to, "binning", !regular);
        sg_json_count(to, "bins", axis->bins);
        if (regular) {
            put_reals(to, "edges", (double[]){axis->min, axis->max}, 2);
        } else {
            put_reals(to, "edges",
                      sg_detector_edges(detector) + axis->first_edge,
                      axis->bins + 1);
        }
    }
}
