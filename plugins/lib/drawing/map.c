/* A histogram in colours: a PNG with a pixel for each bin, inside a chart. */
#include "report.h"

#include "shapes/vector.h"

#include <zlib.h>

enum { SHADES = 64 }; /* after the blank one */

static const uint8_t stops[][3] = {
    {68, 1, 84}, {59, 82, 139}, {33, 145, 140}, {94, 201, 98}, {253, 231, 37}};

static void put_u32(uint8_t *to, uint32_t value)
{
    for (int i = 0; i < 4; i++) {
        to[i] = (uint8_t)(value >> (24 - 8 * i));
    }
}

/* Frames the `bytes` that lie 8 bytes into the chunk, and gives its end. */
static uint8_t *close_chunk(uint8_t *chunk, const char type[4], size_t bytes)
{
    put_u32(chunk, (uint32_t)bytes);
    memcpy(chunk + 4, type, 4);
    put_u32(chunk + 8 + bytes, (uint32_t)crc32_z(0, chunk + 4, bytes + 4));
    return chunk + 12 + bytes;
}

/* Into zeros. */
static uint8_t *put_head(uint8_t *to, const histogram_t *histogram)
{
    static const uint8_t signature[] = {137, 'P', 'N', 'G', 13, 10, 26, 10};
    to = (uint8_t *)memcpy(to, signature, sizeof signature) + sizeof signature;
    put_u32(to + 8, histogram->x.count);
    put_u32(to + 12, histogram->y.count);
    to[16] = 8; /* bits */
    to[17] = 3; /* from a palette */
    to = close_chunk(to, "IHDR", 13);
    for (int i = 0; i < 3 * SHADES; i++) {
        const int along = i / 3 * 4, stop = along / SHADES,
                  part = along % SHADES;
        to[11 + i] = (uint8_t)((stops[stop][i % 3] * (SHADES - part) +
                                stops[stop + 1][i % 3] * part) /
                               SHADES);
    }
    return close_chunk(close_chunk(to, "PLTE", 3 * SHADES + 3), "tRNS", 1);
}

static void add_base64(page_t *page, const uint8_t *data, size_t bytes)
{
    static const char digits[] =
        "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    sg_error_t error;
    for (size_t at = 0; at < bytes; at += 3) {
        const int word = data[at] << 16 | data[at + 1] << 8 | data[at + 2];
        char text[4];
        for (size_t i = 0; i < 4; i++) {
            text[i] = (char)(at + i <= bytes ? digits[word >> (18 - 6 * i) & 63]
                                             : '=');
        }
        page->failed |= sg_buffer_add(&page->text, text, 4, &error) != SG_OK;
    }
}

/* Each line opens with a 0, and the top one comes first. */
static void shade(const histogram_t *histogram, map_style_t style,
                  bool is_counts, uint8_t *lines)
{
    const size_t width = histogram->x.count, height = histogram->y.count;
    for (size_t i = 0; i < width * height; i++) {
        const double value = histogram->values[i];
        const double share = (value - style.low) / (style.high - style.low);
        if (is_counts ? value > 0 : !isnan(value)) {
            lines[(height - 1 - i / width) * (width + 1) + 1 + i % width] =
                (uint8_t)(1 + greater(0, lesser(share * SHADES, SHADES - 1)));
        }
    }
}

static void add_png(page_t *page, const histogram_t *histogram,
                    map_style_t style, bool is_counts)
{
    const size_t bytes = (histogram->x.count + 1ul) * histogram->y.count;
    uLongf packed = compressBound(bytes);
    uint8_t *lines = calloc(bytes + packed + 512, 1);
    if (!lines) {
        page->failed = true;
        return;
    }
    shade(histogram, style, is_counts, lines);
    uint8_t *png = lines + bytes, *end = put_head(png, histogram);
    if (compress(end + 8, &packed, lines, bytes) == Z_OK) {
        end = close_chunk(close_chunk(end, "IDAT", packed), "IEND", 0);
        add_base64(page, png, (size_t)(end - png));
    } else {
        page->failed = true;
    }
    free(lines);
}

/* What 99% of the bins that are not empty stay within. */
static double usual_most(page_t *page, const histogram_t *histogram)
{
    const uint32_t count = histogram->x.count * histogram->y.count;
    sample_t filled = {.width = 1, .most = count};
    quantiles_t quantiles;
    sg_error_t error;
    for (uint32_t i = 0; i < count; i++) {
        const float value = (float)histogram->values[i];
        page->failed |= value > 0 && sample_add(&filled, &value, &error);
    }
    page->failed |= sample_quantiles(&filled, 0, &quantiles, &error) != SG_OK;
    free(filled.rows.data);
    return greater(quantiles.high, 1);
}

void figure_map(page_t *page, const histogram_t *histogram, map_style_t style,
                const char *caption)
{
    const bool is_counts = style.high == 0;
    const bins_t x = histogram->x, y = histogram->y;
    style.high = is_counts ? usual_most(page, histogram) : style.high;
    chart_t chart = {.x = {style.x, x.low, x.high, 260, false},
                     .y = {style.y, y.low, y.high, 220, false}};
    const pixel_t corner = chart_pixel(&chart, x.low, y.high);
    page_add(&chart.page,
             "<image x=\"%g\" y=\"%g\" width=\"%g\" height=\"%g\" "
             "preserveAspectRatio=\"none\" href=\"data:image/png;base64,",
             corner.x, corner.y, chart.x.pixels, chart.y.pixels);
    add_png(&chart.page, histogram, style, is_counts);
    page_add(&chart.page, "\"/>");
    page_add(page,
             "<figure class=\"map\"><figcaption>%s<br><small>%.6g <i "
             "style=\"background:linear-gradient(90deg",
             caption, style.low);
    for (uint32_t i = 0; i < SG_COUNT(stops); i++) {
        page_add(page, ",#%02x%02x%02x", stops[i][0], stops[i][1], stops[i][2]);
    }
    page_add(page, ")\"></i> %.6g%s</small></figcaption>", style.high,
             style.unit ? style.unit : "");
    chart_embed(&chart, page);
    page_add(page, "</figure>\n");
}
