#include "histogram.h"

#include "shapes/vector.h"

sg_status_t histogram_open(histogram_t *histogram, bins_t x, bins_t y,
                           sg_error_t *error)
{
    *histogram =
        (histogram_t){x, y, calloc((size_t)x.count * y.count, sizeof(double))};
    SG_GOT(histogram->values);
    return SG_OK;
}

bins_t bins_of_channels(double low, double high, double pitch, uint32_t most)
{
    const double span = greater(high - low, 1e-6);
    const double channels =
        pitch > 0 ? greater(1, sg_floor(span / pitch + 0.5)) : most;
    const double each = -sg_floor(-channels / most);
    const double count = -sg_floor(-channels / each);
    return (bins_t){low, low + span * count * each / channels, (uint32_t)count};
}

sg_status_t sample_add(sample_t *sample, const float *row, sg_error_t *error)
{
    const size_t bytes = sample->width * sizeof *row;
    if (sample->n_seen++ & ((1ull << sample->halvings) - 1)) {
        return SG_OK;
    }
    SG_TRY(sg_buffer_add(&sample->rows, row, bytes, error));
    if (sample->rows.bytes > sample->most * bytes) {
        size_t kept = 1;
        for (; 2 * kept <= sample->most; kept++) {
            memcpy(sample->rows.data + kept * bytes,
                   sample->rows.data + 2 * kept * bytes, bytes);
        }
        sample->rows.bytes = kept * bytes;
        sample->halvings++;
    }
    return SG_OK;
}

static int ascending(const void *left, const void *right)
{
    const double a = *(const double *)left, b = *(const double *)right;
    return SG_ORDER(a, b);
}

static double quantile(const double *sorted, size_t count, double share)
{
    return sorted[(size_t)(share * (double)(count - 1) + 0.5)];
}

sg_status_t sample_quantiles(const sample_t *sample, uint32_t column,
                             quantiles_t *quantiles, sg_error_t *error)
{
    const size_t count = sample_size(sample);
    *quantiles = (quantiles_t){0};
    if (!count) {
        return SG_OK;
    }
    double *values = malloc(count * sizeof *values), sum = 0;
    SG_GOT(values);
    for (size_t i = 0; i < count; i++) {
        sum += values[i] = sample_at(sample, i, column);
    }
    qsort(values, count, sizeof *values, ascending);
    *quantiles = (quantiles_t){
        sum / (double)count, quantile(values, count, 0.5),
        (quantile(values, count, 0.84135) - quantile(values, count, 0.15865)) /
            2,
        quantile(values, count, 0.01), quantile(values, count, 0.99)};
    free(values);
    return SG_OK;
}
