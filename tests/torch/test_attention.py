"""Flash attention and its variants, against the whole matrix of scores in float64."""

import itertools

import torch
import torch.nn.functional as F
import torch_npu
from test_layers import Case

TRIANGLE = torch.ones(2048, 2048, dtype=torch.bool).triu(1)
FROM_BNSD = {
    "BNSD": lambda x: x,
    "BSND": lambda x: x.transpose(1, 2),
    "BSH": lambda x: x.transpose(1, 2).flatten(2),
    "SBH": lambda x: x.permute(2, 0, 1, 3).flatten(2),
}


def scores_of(q, k, scale, excluded=None, shift=0):
    k = k.repeat_interleave(q.size(-3) // k.size(-3), -3)
    scores = (q @ k.mT + shift) * scale
    return scores if excluded is None else scores.masked_fill(excluded, -torch.inf)


def attend(q, k, v, scale, excluded=None, shift=0, kept=1, sink=None):
    scores = scores_of(q, k, scale, excluded, shift)
    sink = torch.full([q.size(-3)], -1e30) if sink is None else sink
    scores = torch.cat([scores, sink[:, None, None].expand(*scores.shape[:-1], 1)], -1)
    return scores.softmax(-1)[..., :-1] * kept @ v.repeat_interleave(q.size(-3) // v.size(-3), -3)


def outside(queries, keys, before, after):
    """What a band that ends at the last key excludes."""
    ahead = torch.arange(keys) - torch.arange(queries)[:, None] - (keys - queries)
    return (ahead < -before) | (ahead > after)


def operands(queries, keys, heads=4, key_heads=2, size=16):
    return torch.randn(2, heads, queries, size), *torch.randn(2, 2, key_heads, keys, size)


def fused(q, k, v, layout="BNSD", **named):
    arranged = map(FROM_BNSD[layout], (q, k, v))
    return torch_npu.npu_fusion_attention(*arranged, q.size(1), layout, scale=0.25, **named)


class Training(Case):
    def test_sdpa(self):
        for dtype, causal in itertools.product((torch.float32, torch.float16), (False, True)):

            def sdpa(*inputs, causal=causal):
                return F.scaled_dot_product_attention(*inputs, is_causal=causal, enable_gqa=True)

            self.agree(sdpa, sdpa, *operands(203, 290), dtype=dtype)

    def test_layouts_and_masks(self):
        excluded = torch.rand(2, 1, 7, 9) < 0.4
        excluded[0, 0, 3] = True
        for layout, arrange in FROM_BNSD.items():
            self.agree(
                lambda *a, layout=layout: fused(*a, layout, atten_mask=excluded.npu())[0],
                lambda *a, arrange=arrange: arrange(attend(*a, 0.25, excluded)),
                *operands(7, 9),
            )

    def test_bands(self):
        for mode, before, after, mask, excluded in (
            (0, 20, 3, torch.zeros(70, 300, dtype=torch.bool), outside(70, 300, 250, -227)),
            (3, 0, 0, TRIANGLE, outside(70, 300, 300, 0)),
            (4, 30, -2, TRIANGLE, outside(70, 300, 30, -2)),
        ):
            named = {"sparse_mode": mode, "pre_tockens": before, "next_tockens": after}
            self.agree(
                lambda *a, m=mask, k=named: fused(*a, atten_mask=m.npu(), **k)[0],
                lambda *a, excluded=excluded: attend(*a, 0.25, excluded),
                *operands(70, 300),
            )

    def test_shifts_and_sinks(self):
        for shape in ((2, 4, 7, 9), (1, 4, 7, 9), (2, 4, 1, 9)):
            self.agree(
                lambda q, k, v, shift, sink: fused(q, k, v, pse=shift, sink=sink)[0],
                lambda q, k, v, shift, sink: attend(q, k, v, 0.25, shift=shift, sink=sink),
                *operands(7, 9),
                torch.randn(shape),
                torch.randn(4),
            )

    def test_statistics(self):
        q, k, v = operands(7, 300)
        _, largest, total = (y.cpu() for y in fused(q.npu(), k.npu(), v.npu())[:3])
        scores = scores_of(q, k, 0.25)
        torch.testing.assert_close(largest, scores.amax(-1, True).expand(-1, -1, -1, 8))
        torch.testing.assert_close(total[..., 7], (scores - largest[..., :1]).exp().sum(-1))

    def test_dropout(self):
        def dropped(*inputs):
            torch.npu.manual_seed(5)
            return fused(*inputs, keep_prob=0.75)[0]

        # With equal scores, and the identity for values, the output shows the mask.
        q, k, v = operands(27, 19, size=19)
        kept = 19 * dropped(0 * q.npu(), k.npu(), torch.eye(19).expand_as(v).npu()).cpu()
        self.assertAlmostEqual(float((kept > 0).float().mean()), 0.75, delta=0.03)
        self.agree(dropped, lambda *a: attend(*a, 0.25, kept=(kept > 0) / 0.75), q, k, v)

    def test_packed_sequences(self):
        queries, keys = [5, 0, 60, 1], [9, 0, 60, 4]

        def formula(q, k, v):
            parts = zip(q.split(queries), k.split(keys), v.split(keys), strict=True)
            return torch.cat(
                [
                    attend(*(x.transpose(0, 1) for x in p), 0.25, outside(*map(len, p[:2]), 99, 0))
                    for p in parts
                ],
                1,
            ).transpose(0, 1)

        for softmax_layout in ("", "TND"):
            named = {
                "actual_seq_qlen": list(itertools.accumulate(queries)),
                "actual_seq_kvlen": list(itertools.accumulate(keys)),
                "atten_mask": TRIANGLE.npu(),
                "sparse_mode": 3,
                "softmax_layout": softmax_layout,
            }
            self.agree(
                lambda *a, k=named: torch_npu.npu_fusion_attention(*a, 4, "TND", scale=0.25, **k)[
                    0
                ],
                formula,
                torch.randn(66, 4, 16),
                *torch.randn(2, 73, 2, 16),
            )


class Inference(Case):
    def close(self, got, expected):
        torch.testing.assert_close(got.cpu().float(), expected, rtol=0, atol=4e-3)

    def test_prompts_and_decoding(self):
        q, k, v = (x.half().float() for x in operands(20, 20))
        given = [x.half().npu() for x in (q, k, v)]
        named = {
            "num_heads": 4,
            "num_key_value_heads": 2,
            "scale_value": 0.25,
            "input_layout": "BNSD",
        }
        got = torch_npu.npu_prompt_flash_attention(
            *given, atten_mask=TRIANGLE.npu(), sparse_mode=2, **named
        )
        self.close(got, attend(q, k, v, 0.25, outside(20, 20, 20, 0)))
        got = torch_npu.npu_incre_flash_attention(
            given[0][:, :, :1], *given[1:], actual_seq_lengths=[20, 6], **named
        )
        self.close(got[1], attend(q[1, :, :1], k[1, :, :6], v[1, :, :6], 0.25))

    def test_a_workspace_that_is_asked_for_ahead_of_a_graph(self):
        q, k, v = torch.randn(3, 1, 2, 5, 16).half()
        placed = [x.npu() for x in (q, k, v)]
        settings = {"num_heads": 2, "scale": 0.25, "input_layout": "BNSD"}
        room = torch_npu._npu_fused_infer_attention_score_get_max_workspace(*placed, **settings)
        out = [torch.empty_like(placed[0]), torch.empty(1).npu()]
        torch_npu.npu_fused_infer_attention_score.out(*placed, **settings, workspace=room, out=out)
        self.close(out[0], attend(q.float(), k.float(), v.float(), 0.25))

    def test_packed_queries_with_paged_keys(self):
        q, caches = torch.randn(8, 4, 16).half(), torch.randn(2, 6, 16, 2 * 16).half()
        table = torch.tensor([[4, 0, 2], [5, -1, -1]], dtype=torch.int32)
        out, log_sums = torch_npu.npu_fused_infer_attention_score(
            q.npu(),
            *caches.npu(),
            atten_mask=TRIANGLE.to(torch.int8).npu(),
            block_table=table.npu(),
            block_size=16,
            actual_seq_lengths=[7, 8],
            actual_seq_lengths_kv=[37, 3],
            num_heads=4,
            num_key_value_heads=2,
            scale=0.25,
            input_layout="TND",
            sparse_mode=3,
            softmax_lse_flag=True,
        )
        for rows, pages, keys in ((slice(7), [4, 0, 2], 37), (slice(7, 8), [5], 3)):
            k, v = caches[:, pages].view(2, -1, 2, 16)[:, :keys].transpose(1, 2).float()
            query = q[rows].transpose(0, 1).float()
            excluded = outside(query.size(1), keys, keys, 0)
            self.close(out[rows].transpose(0, 1), attend(query, k, v, 0.25, excluded))
            self.close(log_sums[rows, :, 0].T, scores_of(query, k, 0.25, excluded).logsumexp(-1))
