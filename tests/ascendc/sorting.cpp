// Sorting, merging and TopK, against the standard library's sort.
#include <algorithm>
#include <array>
#include <numeric>

#include "arrays.h"

// Few values, so that many are equal.
template <class T>
static LocalTensor<T> scores_with_ties(Arrays &arrays, uint32_t count)
{
    const auto scores = arrays.blank<T>(count);
    EACH(i, count) scores.SetValue(i, int(arrays.below(40)) - 20);
    return scores;
}

// Kernels cannot use the heap.
using Order = std::array<uint32_t, 640>;

template <class T>
static Order order_of(const LocalTensor<T> &scores, uint32_t count, int sign = 1)
{
    double keys[Order().size()];
    EACH(i, count) keys[i] = sign * at(scores, i);
    Order order{};
    std::iota(order.begin(), order.begin() + count, 0);
    std::sort(order.begin(), order.begin() + count, [&](uint32_t a, uint32_t b) {
        return keys[a] != keys[b] ? keys[a] > keys[b] : a < b;
    });
    return order;
}

static LocalTensor<uint32_t> positions(Arrays &arrays, uint32_t count)
{
    const auto indices = arrays.blank<int32_t>(count);
    ArithProgression(indices, 0, 1, int32_t(count));
    return indices.ReinterpretCast<uint32_t>();
}

REAL_TEST(sort_and_extract)
{
    for (Arrays arrays; arrays.another(4);) {
        const uint32_t repeats = 1 + arrays.below(20), n = 32 * repeats;
        const auto scores = scores_with_ties<T>(arrays, n), out = arrays.blank<T>(n);
        const auto records = arrays.blank<T>(GetSortLen<T>(n)), tmp = arrays.blank<T>(32);
        const auto indices = arrays.blank<uint32_t>(n);
        LocalTensor<T> joined;
        Concat(joined, scores, tmp, 1);
        Sort<T, true>(records, joined, positions(arrays, n), tmp, repeats);
        Extract(out, indices, records, repeats);
        const auto order = order_of(scores, n);
        EACH(i, n) assert(indices.GetValue(i) == order[i] && at(out, i) == at(scores, order[i]));
    }
}

REAL_TEST(merges_take_two_to_four_lists_and_may_stop_early)
{
    for (Arrays arrays; arrays.another(12);) {
        const auto scores = scores_with_ties<T>(arrays, 128),
                   runs = arrays.blank<T>(GetSortLen<T>(128));
        const auto merged = arrays.blank<T>(GetSortLen<T>(128));
        Sort<T, false>(runs, scores, positions(arrays, 128), merged, 4);
        const uint32_t lists = 2 + arrays.below(3), step = GetSortOffset<T>(32);
        MrgSort4Info info;
        info.validBit = uint16_t((1 << lists) - 1);
        info.ifExhaustedSuspension = arrays.below(2);
        bool is_listed[128] = {};
        EACH(list, lists)
        {
            info.elementLengths[list] = uint16_t(1 + arrays.below(32));
            const auto order = order_of(scores[32 * list], 32);
            EACH(i, info.elementLengths[list]) is_listed[32 * list + order[i]] = true;
        }
        MrgSort(merged, {runs, runs[step], runs[2 * step], runs[3 * step]}, info);

        uint16_t wanted[4] = {}, taken[4];
        uint32_t count = 0;
        const Order whole = order_of(scores, 128);
        EACH(place, 128)
        {
            const uint32_t index = whole[place];
            if (!is_listed[index])
                continue;
            expect(merged.template ReinterpretCast<uint32_t>(), 2 * count++ + 1, index);
            if (++wanted[index / 32] == info.elementLengths[index / 32] &&
                info.ifExhaustedSuspension)
                break;
        }
        GetMrgSortResult(taken[0], taken[1], taken[2], taken[3]);
        assert(std::equal(taken, taken + 4, wanted));
    }
}

KERNEL_TEST(a_repeated_merge_moves_on_by_all_four_lists)
{
    Arrays arrays;
    const auto scores = scores_with_ties<float>(arrays, 256), runs = arrays.blank(512),
               merged = arrays.blank(512);
    Sort32(runs, scores, positions(arrays, 256), 8);
    const uint16_t lengths[] = {32, 32, 32, 32};
    uint32_t taken[4];
    MrgSort<float>(merged, {runs, runs[64], runs[128], runs[192]}, lengths, taken, 15, 2);
    EACH(part, 2)
    {
        const auto order = order_of(scores[128 * part], 128);
        EACH(i, 128)
        expect(merged.ReinterpretCast<uint32_t>(), 256 * part + 2 * i + 1, 128 * part + order[i]);
    }
}

REAL_TEST(top_k_of_each_row)
{
    for (Arrays arrays; arrays.another(6);) {
        const int32_t rows = 1 + arrays.below(4), n = 32 * (1 + arrays.below(5)),
                      k = 1 + arrays.below(n);
        const bool is_largest = arrays.below(2);
        const auto scores = scores_with_ties<T>(arrays, rows * n),
                   values = arrays.blank<T>(rows * n);
        const auto indices = arrays.blank<int32_t>(rows * n),
                   given = arrays.random<int32_t>(n, 0, 999);
        const auto finished = arrays.blank<bool>(rows);
        EACH(r, rows) finished.SetValue(r, r == 1);
        TopK<T, true, true>(values, indices, scores, given, finished, k, {}, {rows, n, n},
                            is_largest);
        EACH(r, rows)
        {
            const auto order = order_of(scores[r * n], n, is_largest ? 1 : -1);
            EACH(i, k)
            {
                expect(values, r * padded<T>(k) + i, at(scores, r * n + order[i]));
                expect(indices, r * padded<int32_t>(k) + i, r == 1 ? n : at(given, order[i]));
            }
        }
    }
}

KERNEL_TEST(top_k_of_small_rows_is_packed_and_puts_nan_first)
{
    Arrays arrays;
    const auto scores = arrays.random(64), values = arrays.blank(6);
    const auto indices = arrays.blank<int32_t>(6);
    const auto first = order_of(scores, 32, -1);
    scores.SetValue(40, NAN);
    TopK<float, false, false, false, TopKMode::TOPK_NSMALL>(values, indices, scores, {}, {}, 3, {},
                                                            {2, 32, 32}, false);
    EACH(i, 3) expect(indices, i, first[i]);
    assert(indices.GetValue(3) == 8 && std::isnan(at(values, 3)));
}

TEST(a_merge_of_one_list_is_refused)
{
    assert_refused("validBit of 0", MrgSort(ub(0), {}, MrgSort4Info()));
}

TEST(top_k_of_more_than_there_is_is_refused)
{
    assert_refused("best 33 of 32",
                   TopK(ub(0), ub<int32_t>(256), ub(512), {}, {}, 33, {}, {1, 32, 32}));
}
