/* Scan and sort for SYCL, whose standard has neither across work-groups. */
#include "runtime_sycl.h"
#include <algorithm>

namespace sagitta_sycl
{
class sum_tiles;
class scan_tiles;
class count_digits;
class scatter_digits;
} // namespace sagitta_sycl

static constexpr size_t SCAN_LANES = 256;
static constexpr size_t TILE = 16384; /* items that one group scans */
static constexpr size_t RUN = 1024;   /* pairs that one lane sorts */
static constexpr uint32_t DIGIT_BITS = 8;
static constexpr size_t DIGITS = 1u << DIGIT_BITS;

static size_t pieces(size_t count, size_t piece)
{
    return (count + piece - 1) / piece;
}

/* The tiles' sums, the sums of their tiles, and so on. */
static size_t scan_words(size_t count)
{
    const size_t tiles = pieces(count, TILE);
    return tiles > 1 ? tiles + scan_words(tiles) : 1;
}

static void scan(sg_stream_t *stream, const uint32_t *from, uint32_t *to,
                 size_t count, uint32_t *sums)
{
    sycl::queue &queue = stream->native.queue;
    const size_t tiles = pieces(count, TILE);
    const size_t lanes =
        std::min<size_t>(SCAN_LANES, stream->device->info.max_group_lanes);
    const sycl::nd_range<1> range(tiles * lanes, lanes);
    if (tiles > 1) {
        queue.parallel_for<sagitta_sycl::sum_tiles>(
            range, [=](sycl::nd_item<1> item) {
                const size_t begin = item.get_group(0) * TILE;
                const uint32_t sum = sycl::joint_reduce(
                    item.get_group(), from + begin,
                    from + std::min(begin + TILE, count), sycl::plus<>());
                if (item.get_local_id(0) == 0) {
                    sums[item.get_group(0)] = sum;
                }
            });
        scan(stream, sums, sums, tiles, sums + tiles);
    }
    queue.parallel_for<sagitta_sycl::scan_tiles>(
        range, [=](sycl::nd_item<1> item) {
            const size_t begin = item.get_group(0) * TILE;
            sycl::joint_exclusive_scan(
                item.get_group(), from + begin,
                from + std::min(begin + TILE, count), to + begin,
                tiles > 1 ? sums[item.get_group(0)] : 0u, sycl::plus<>());
        });
}

sg_status_t sycl_scan(sg_stream_t *stream, const uint32_t *from, uint32_t *to,
                      uint32_t count, void *scratch, uint64_t *scratch_bytes,
                      sg_error_t *error)
{
    return guarded("scan", error, [&] {
        if (!scratch) {
            *scratch_bytes = scan_words(count) * sizeof(uint32_t);
        } else if (count > 0) {
            scan(stream, from, to, count, (uint32_t *)scratch);
        }
        return SG_OK;
    });
}

/* Moves pairs into the order of one digit, `mask` after `shift`. Each lane
 * keeps to its own run of pairs and its own counters, which makes it stable. */
static void sort_digit(sg_stream_t *stream, sg_sort_t pass, uint32_t shift,
                       uint32_t mask, uint32_t *places)
{
    const size_t runs = pieces(pass.count, RUN);
    const auto each_pair = [=](size_t run, auto visit) {
        const size_t end = std::min<size_t>((run + 1) * RUN, pass.count);
        for (size_t i = run * RUN; i < end; i++) {
            visit(i, places[(pass.keys[i] >> shift & mask) * runs + run]++);
        }
    };
    sycl::queue &queue = stream->native.queue;
    queue.memset(places, 0, DIGITS * runs * sizeof *places);
    queue.parallel_for<sagitta_sycl::count_digits>(runs, [=](sycl::id<1> run) {
        each_pair(run, [](size_t, uint32_t) {});
    });
    scan(stream, places, places, DIGITS * runs, places + DIGITS * runs);
    queue.parallel_for<sagitta_sycl::scatter_digits>(
        runs, [=](sycl::id<1> run) {
            each_pair(run, [&](size_t i, uint32_t place) {
                pass.sorted_keys[place] = pass.keys[i];
                pass.sorted_values[place] = pass.values[i];
            });
        });
}

/* Passes alternate between scratch and the output, and end in the output. */
static void sort_pairs(sg_stream_t *stream, const sg_sort_t *sort,
                       void *scratch)
{
    uint64_t *const keys = (uint64_t *)scratch;
    uint32_t *const values = (uint32_t *)(keys + sort->count);
    sg_sort_t pass = *sort;
    uint32_t shift = 0;
    do {
        const uint32_t left = sort->key_bits - shift;
        const bool to_output = left == 0 || pieces(left, DIGIT_BITS) % 2 == 1;
        pass.sorted_keys = to_output ? sort->sorted_keys : keys;
        pass.sorted_values = to_output ? sort->sorted_values : values;
        sort_digit(stream, pass, shift, (1u << std::min(left, DIGIT_BITS)) - 1,
                   values + sort->count);
        pass.keys = pass.sorted_keys;
        pass.values = pass.sorted_values;
        shift += DIGIT_BITS;
    } while (shift < sort->key_bits);
}

sg_status_t sycl_sort(sg_stream_t *stream, const sg_sort_t *sort, void *scratch,
                      uint64_t *scratch_bytes, sg_error_t *error)
{
    return guarded("sort", error, [&] {
        if (!scratch) {
            const size_t places = DIGITS * pieces(sort->count, RUN);
            *scratch_bytes =
                sort->count * (sizeof(uint64_t) + sizeof(uint32_t)) +
                (places + scan_words(places)) * sizeof(uint32_t);
        } else if (sort->count > 0) {
            sort_pairs(stream, sort, scratch);
        }
        return SG_OK;
    });
}
