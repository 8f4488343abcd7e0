/* Histograms of one or two dimensions, and samples of bounded size. */
#ifndef SAGITTA_DRAWING_HISTOGRAM_H
#define SAGITTA_DRAWING_HISTOGRAM_H

#include <sagitta/text/buffer.h>

typedef struct {
    double low, high;
    uint32_t count;
} bins_t;

/* The second axis of a histogram that has one dimension; add to it at 0. */
#define ONE_BIN ((bins_t){-1, 1, 1})

/* Free `values`. */
typedef struct {
    bins_t x, y;
    double *values; /* x runs fastest */
} histogram_t;

sg_status_t histogram_open(histogram_t *histogram, bins_t x, bins_t y,
                           sg_error_t *error);

/* SG_NONE outside. */
SG_HOST_INLINE uint32_t bin_at(bins_t bins, double value)
{
    const double bin = (value - bins.low) * bins.count / (bins.high - bins.low);
    return bin >= 0 && bin < bins.count ? (uint32_t)bin : SG_NONE;
}

/* Bin i lies between i and i + 1. */
SG_HOST_INLINE double bin_edge(bins_t bins, double index)
{
    return bins.low + (bins.high - bins.low) * index / bins.count;
}

/* What lies outside is not counted. */
SG_HOST_INLINE void histogram_add(histogram_t *histogram, double x, double y)
{
    const uint32_t i = bin_at(histogram->x, x), k = bin_at(histogram->y, y);
    if (i != SG_NONE && k != SG_NONE) {
        histogram->values[i + (size_t)k * histogram->x.count]++;
    }
}

/* At most `most` bins of whole channels, so that none holds more than another.
 */
bins_t bins_of_channels(double low, double high, double pitch, uint32_t most);

/* Evenly spaced rows of `width` numbers, out of any number of them. Zero it but
 * for the first two members, and free `rows.data`. */
typedef struct {
    uint32_t width, most;
    sg_buffer_t rows;
    uint64_t n_seen;
    uint32_t halvings;
} sample_t;

sg_status_t sample_add(sample_t *sample, const float *row, sg_error_t *error);

SG_HOST_INLINE size_t sample_size(const sample_t *sample)
{
    return SG_BUFFER_COUNT(sample->rows, float) / sample->width;
}

SG_HOST_INLINE double sample_at(const sample_t *sample, size_t row,
                                uint32_t column)
{
    return (double)SG_BUFFER_ITEMS(sample->rows,
                                   float)[row * sample->width + column];
}

/* The core is half the interval that holds the middle 68.27%, and the other two
 * hold the middle 98%. All are 0 for an empty sample. */
typedef struct {
    double mean, median, core, low, high;
} quantiles_t;

sg_status_t sample_quantiles(const sample_t *sample, uint32_t column,
                             quantiles_t *quantiles, sg_error_t *error);

#endif
