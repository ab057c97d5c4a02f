"""Reductions, sorting, indexing and copies at sizes and in forms that OpInfo's samples lack."""

import itertools
import math
import unittest

import torch
from torch.utils._pytree import tree_map

F = torch.nn.functional


class Case(unittest.TestCase):
    def setUp(self):
        torch.manual_seed(1)

    def agree(self, function, *arguments, **tolerance):
        placed = tree_map(lambda x: x.npu() if torch.is_tensor(x) else x, arguments)
        got = tree_map(torch.Tensor.cpu, function(*placed))
        torch.testing.assert_close(got, function(*arguments), equal_nan=True, **tolerance)


class Reductions(Case):
    def test_every_choice_of_axes(self):
        for shape in ((2, 700, 130), (3, 5, 2100), (70001, 1, 5), (2, 1, 70001)):
            x = torch.randn(shape)
            for dims in ((0,), (1,), (2,), (0, 1), (0, 2), (1, 2), (0, 1, 2)):
                with self.subTest(shape=shape, dims=dims):
                    self.agree(
                        lambda x, d: (x.mean(d), x.amax(d), x.amin(d), x.logsumexp(d)), x, dims
                    )
                    self.agree(lambda x, d: torch.var_mean(x, d, correction=0), x, dims)
                    self.agree(lambda x, d: x.half().amax(d), x, dims)
                    self.agree(lambda x, d: ((x > 3).any(d[0]), (x > 0).sum(d)), x, dims)

    def test_the_first_best_element_wins_across_segments(self):
        x = torch.randint(-50, 50, (70001, 6)).float()
        x[[40000, 69000], 1] = math.nan
        for y in (x, x.t().contiguous().t(), x[:, ::2].long()):
            self.agree(lambda y: (*y.max(0), *y.min(0), y.argmax(), y.amax(0)), y)

    def test_equal_values_have_no_variance(self):
        self.assertEqual(torch.full((1000,), 0.1).npu().var().item(), 0)


class Order(Case):
    @staticmethod
    def rows(length):
        """With many equal values, with few, and with the ends of the range."""
        edges = torch.tensor([0.0, -0.0, math.inf, -math.inf, math.nan, 1e-40, 1.0])
        yield torch.randn(3, length)
        yield torch.randn(3, length).bfloat16()
        yield edges[torch.randint(7, (3, length))]
        yield torch.arange(3.0 * length).view(3, length)
        yield torch.randint(-9, 9, (3, length), dtype=torch.int32)
        yield torch.tensor([-(2**63), 2**63 - 1, 0, 5])[torch.randint(4, (3, length))]

    def test_sorting_is_stable(self):
        for length, descending in itertools.product((20, 300, 9000), (False, True)):
            for x in self.rows(length):
                self.agree(lambda x, d: tuple(x.sort(stable=True, descending=d)), x, descending)

    def test_a_selection_is_part_of_the_stable_order(self):
        for length in (70, 3000):
            for x in self.rows(length):
                for k, largest in itertools.product((1, 16, 17, 65), (False, True)):
                    order = x.sort(stable=True, descending=largest).indices
                    got = x.npu().topk(k, largest=largest).indices
                    self.assertTrue(torch.equal(got.cpu(), order[:, :k]))
                got = x.npu().kthvalue(length // 3).indices
                self.assertTrue(torch.equal(got.cpu(), x.argsort(stable=True)[:, length // 3 - 1]))
                self.agree(lambda x: (x.median(1).values, x.nanmedian(1).values, x.median()), x)

    def test_unique(self):
        x = torch.randint(-2, 2, (500, 3))
        for unique, dim in itertools.product((torch.unique, torch.unique_consecutive), (None, 0)):
            self.agree(
                lambda x, f, d: f(x, return_inverse=True, return_counts=True, dim=d), x, unique, dim
            )


class Movement(Case):
    def test_every_permutation_in_every_size_of_element(self):
        x = torch.randint(100, (3, 150, 261))
        dtypes = (torch.int8, torch.float16, torch.float32, torch.int64, torch.complex64)
        for dtype, order in itertools.product(dtypes, itertools.permutations(range(3))):
            self.agree(lambda x, o: x[:, 1:, 2:].permute(o).contiguous(), x.to(dtype), order)
        self.agree(lambda x: torch.stack([x, x + 1], -1), x)

    def test_wide_and_many_slices(self):
        x, rows = torch.randn(9, 2500), torch.randint(9, (20,))
        columns = torch.randint(2500, (9, 3000))
        self.agree(lambda x, i: (x[i], x.index_add(0, i, x[i], alpha=2)), x, rows)
        self.agree(lambda x, i: (x.gather(1, i), x.scatter_add(1, i[:, :2500], x)), x, columns)
        self.agree(lambda x, i: x.gather(0, i[:, None].expand(20, 2400)), x, rows)
        self.agree(lambda x: (x[x > 0], x.t()[x.t() > 1], (x > 0).nonzero()), x)

    def test_an_empty_index_into_int64_changes_nothing(self):
        def store(x, nothing):
            x[nothing] = x[0, 0] + 9
            x[:, nothing] = x[0, 0] + 9
            return x.index_put((x[:, 0] > 99,), x[0], accumulate=True), x[nothing], x[:, nothing]

        self.agree(store, torch.randint(9, (4, 4)), torch.tensor([], dtype=torch.int64))

    def test_embedding_gradients_add_up_in_float32(self):
        table = torch.zeros(2, 8, dtype=torch.bfloat16, device="npu", requires_grad=True)
        F.embedding(torch.ones(1024, dtype=torch.int64).npu(), table).sum().backward()
        self.assertEqual(table.grad[:, 0].tolist(), [0, 1024])

    def test_float64_can_be_indexed(self):
        x, i = torch.randn(5, 4, dtype=torch.float64), torch.tensor([3, 0])
        self.agree(lambda x, i: (x[i], x.flip(0), torch.stack([x, x]), x.sum(0), x.max()), x, i)

    def test_sparse_entries_merge(self):
        def merged(indices, values):
            x = torch.sparse_coo_tensor(indices, values, (3, 3), check_invariants=False).coalesce()
            return x.indices(), x.values()

        self.agree(merged, torch.randint(3, (2, 20)), torch.randn(20))

    def test_scatter_nd_update(self):
        import torch_npu

        x, updates = torch.randn(4, 3, 2), torch.randn(2, 2)
        where = torch.tensor([[3, 1], [0, 2]])
        got = torch_npu.npu_scatter_nd_update(x.npu(), where.npu(), updates.npu())
        self.assertTrue(torch.equal(got.cpu(), x.index_put(tuple(where.t()), updates)))


class Random(Case):
    def test_a_seed_repeats_its_numbers_and_calls_do_not(self):
        def draw():
            return torch.stack([torch.randn(70000, device="npu") for _ in range(2)]).cpu()

        first = draw()
        torch.manual_seed(1)
        self.assertTrue(torch.equal(draw(), first))
        self.assertLess(torch.corrcoef(first)[0, 1].abs(), 0.02)

    def test_distributions(self):
        """By the distance of Kolmogorov and Smirnov, at a significance of 0.001."""
        count, known = 40000, torch.distributions
        x = torch.empty(count, device="npu")
        for draw, distribution in (
            (lambda: x.normal_(2, 3), known.Normal(2, 3)),
            (lambda: torch.normal(x.fill_(-1), x + 3), known.Normal(-1, 2)),
            (lambda: x.uniform_(-1, 4), known.Uniform(-1, 4)),
            (lambda: x.exponential_(2), known.Exponential(2)),
        ):
            shares = distribution.cdf(draw().cpu().sort().values)
            self.assertLess((shares - torch.arange(count) / count).abs().max(), 1.95 / count**0.5)

    def test_draws_without_replacement_follow_the_weights(self):
        drawn = torch.tensor([1.0, 0, 3, 4]).npu().expand(8000, 4).multinomial(2).cpu()
        self.assertTrue((drawn[:, 0] != drawn[:, 1]).all())
        shares = drawn[:, 0].bincount() / 8000
        torch.testing.assert_close(shares, torch.tensor([1, 0, 3, 4]) / 8, rtol=0, atol=0.025)

    def test_each_replay_of_a_graph_draws_anew(self):
        graph, x = torch.npu.NPUGraph(), torch.empty(3, 1000, device="npu")
        with torch.npu.graph(graph):
            x[0].uniform_(), x[1].normal_(), x[2].random_(0, 2**24)
        graph.replay()
        first = x.cpu()
        graph.replay()
        self.assertLess((x.cpu() == first).sum(), 3)


class Renorm(Case):
    def test_order_zero_counts_the_elements_that_are_not_zero(self):
        got = torch.tensor([[4.0, 0, 8], [0, 5, 0]]).npu().renorm(0, 0, 1).cpu()
        torch.testing.assert_close(got, torch.tensor([[2.0, 0, 4], [0, 5, 0]]))
