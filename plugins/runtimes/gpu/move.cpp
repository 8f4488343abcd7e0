/* Many copies within the card, as one kernel. A copy engine would take them one
 * by one, behind all that other streams bring from the host. */
#include "runtime_gpu.h"
#include <algorithm>
#include <sagitta/kernel.h>

#define LANES 256u
#define IN_FLIGHT 8u   /* words of each lane */
#define MOST_MOVES 64u /* in one launch's arguments */
/* A move has a group for each GROUP_BYTES of the longest. */
#define GROUP_BYTES (1u << 17)
#define MOST_GROUPS 256u

typedef struct {
    sg_move_t items[MOST_MOVES];
} moves_t;

template <typename word_t>
static __device__ void move_words(sg_move_t move, size_t first, size_t stride)
{
    word_t *const to = static_cast<word_t *>(move.to);
    const word_t *const from = static_cast<const word_t *>(move.from);
    const size_t count = move.bytes / sizeof(word_t);
    for (size_t at = first; at < count; at += IN_FLIGHT * stride) {
        word_t words[IN_FLIGHT];
        SG_UNROLL
        for (size_t i = 0; i < IN_FLIGHT; i++) {
            words[i] = at + i * stride < count ? from[at + i * stride] : 0;
        }
        SG_UNROLL
        for (size_t i = 0; i < IN_FLIGHT; i++) {
            if (at + i * stride < count) {
                to[at + i * stride] = words[i];
            }
        }
    }
}

/* Each move has `n_groups`, and the widest words that its ends allow. */
static __global__ void move_all(const moves_t moves, uint32_t n_groups)
{
    sg_gpu_await_previous();
    const sg_move_t move = moves.items[blockIdx.x / n_groups];
    const size_t first = blockIdx.x % n_groups * LANES + threadIdx.x;
    const size_t stride = (size_t)n_groups * LANES;
    const size_t ends = (uintptr_t)move.to | (uintptr_t)move.from | move.bytes;
    if (ends % sizeof(uint64_t) == 0) {
        move_words<uint64_t>(move, first, stride);
    } else if (ends % sizeof(uint32_t) == 0) {
        move_words<uint32_t>(move, first, stride);
    } else if (ends % sizeof(uint16_t) == 0) {
        move_words<uint16_t>(move, first, stride);
    } else {
        move_words<uint8_t>(move, first, stride);
    }
}

sg_status_t gpu_move(sg_stream_t *stream, const sg_move_t *moves,
                     uint32_t count, sg_error_t *error)
{
    for (uint32_t first = 0; first < count; first += MOST_MOVES) {
        const uint32_t n_moves = std::min(count - first, MOST_MOVES);
        moves_t some = {};
        uint64_t longest = 0;
        for (uint32_t i = 0; i < n_moves; i++) {
            some.items[i] = moves[first + i];
            longest = std::max(longest, some.items[i].bytes);
        }
        uint32_t n_groups = (uint32_t)std::min<uint64_t>(
            longest / GROUP_BYTES + 1, MOST_GROUPS);
        void *values[] = {&some, &n_groups};
        const char *const reason =
            sg_gpu_enqueue((const void *)move_all, n_moves * n_groups, LANES,
                           values, gpu_enter(stream));
        if (reason) {
            (void)API(GetLastError)();
            return SG_FAIL(error, SG_ERROR_DEVICE,
                           SG_BACKEND " cannot copy memory: %s", reason);
        }
    }
    return SG_OK;
}
